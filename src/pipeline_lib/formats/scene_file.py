"""A scene as a NumPy archive: a JSON header, and arrays numbered by body."""

import json
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np

from pipeline_lib.atomic import atomic_path
from pipeline_lib.errors import InputError
from pipeline_lib.geometry.scene import Body, Scene

FORMAT_VERSION = 1
REMEDY = "Delete it, so that the site is laid out again"


def write_scene(scene: Scene, path: Path) -> None:
    described = [[body.name, body.class_name, body.material, body.colour] for body in scene.bodies]
    arrays: dict[str, Any] = {
        "header": json.dumps({"format_version": FORMAT_VERSION, "bodies": described}),
        "frames": scene.frames,
        "user_position_m": scene.user_position_m,
        "user_heading_deg": scene.user_heading_deg,
    }
    for index, body in enumerate(scene.bodies):
        arrays |= {f"vertices_m.{index}": body.vertices_m, f"triangles.{index}": body.triangles}
        if body.poses is not None:
            arrays[f"poses.{index}"] = body.poses
    with atomic_path(path) as partial, partial.open("wb") as file:
        np.savez(file, **arrays)


def read_scene(path: Path) -> Scene:
    try:
        with path.open("rb") as file:
            arrays = dict(np.lib.npyio.NpzFile(file, allow_pickle=False))
        header = json.loads(arrays["header"].item())
        if header["format_version"] != FORMAT_VERSION:
            cause = f"scene format {header['format_version']}, where {FORMAT_VERSION} is needed"
            raise InputError(path, cause, REMEDY)
        bodies = tuple(
            Body(
                name,
                class_name,
                material,
                tuple(colour),
                arrays[f"vertices_m.{index}"],
                arrays[f"triangles.{index}"],
                arrays.get(f"poses.{index}"),
            )
            for index, (name, class_name, material, colour) in enumerate(header["bodies"])
        )
        return Scene(bodies, arrays["frames"], arrays["user_position_m"], arrays["user_heading_deg"])
    except (OSError, BadZipFile, KeyError, ValueError) as error:
        raise InputError(path, f"not a readable scene file ({error})", REMEDY) from error

"""A .blend file as a site: its description, and a scene per trajectory."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from pipeline_lib.errors import InputError
from pipeline_lib.formats.raw_site import DESCRIPTION_FILE, write_description
from pipeline_lib.formats.scene_file import read_scene
from pipeline_lib.formats.site_description import SiteDescription
from pipeline_lib.formats.yaml_file import validated
from pipeline_lib.geometry.devices import Calibration
from pipeline_lib.geometry.scene import Scene, merged_mesh
from pipeline_lib.simulation.blender.process import run_in_blender
from pipeline_lib.simulation.blender.settings import BlendSite
from pipeline_lib.simulation.camera_rig import CameraRig
from pipeline_lib.simulation.ray_casting import cast
from pipeline_lib.simulation.scan import BELOW_CEILING_M
from pipeline_lib.simulation.site_files import write_trajectory

FLOOR_RAYS = 20_000


def lay_out_blend(blend: BlendSite, classes: Sequence[str], folder: Path) -> None:
    """Write `site.yaml`, and `scene.npz` and `positions.csv` under `trajectories/<name>/`."""
    for name in blend.materials.keys() - set(classes):
        cause = f"`materials` names `{name}`, which is not a class"
        raise InputError(blend.file, cause, f"Choose from {', '.join(classes)}")
    names = blend.trajectory_names()
    files = [folder.absolute() / "trajectories" / name / "scene.npz" for name in names]
    takes = {str(file): blend.trajectories[name] for name, file in zip(names, files, strict=True)}
    site, *others = run_in_blender(
        blend.program,
        "read",
        takes=takes,
        file=blend.file.absolute(),
        classes=classes,
        materials=blend.materials,
    )
    for name, other in zip(names[1:], others, strict=True):
        if keys := [key for key in site if site[key] != other[key]]:
            cause = f"trajectories {names[0]} and {name} differ in {', '.join(keys)}"
            raise InputError(
                blend.file, cause, "Give their scenes the same devices, resolution and frame rate"
            )
    for file in files:
        write_trajectory(read_scene(file), file.parent)
    site |= {
        "simulated_by": f"{blend.file.name}, traced with Sionna RT",
        "bounds_m": blend.bounds_m or _bounds_m(read_scene(files[0]), site),
        "mask_values": {name: value for value, name in enumerate(classes)},
    }
    write_description(validated(SiteDescription, site, str(blend.file)), folder / DESCRIPTION_FILE)


def _bounds_m(scene: Scene, site: dict[str, Any]) -> list[list[float]]:
    """The static objects and the devices, from the floor to the ceiling over the cameras."""
    cameras_m = np.array([camera["calibration"]["position_m"] for camera in site["cameras"]])
    devices_m = np.vstack([cameras_m, *(station["position_m"] for station in site["base_stations"])])
    points_m = np.vstack([merged_mesh(scene.fixed)[0], devices_m])
    low_m, high_m = points_m.min(axis=0), points_m.max(axis=0)
    upward = np.hstack(np.broadcast_arrays(cameras_m, (0, 0, 1))).astype(np.float32)
    ceiling_m = (cameras_m[:, 2] + cast(scene.fixed, upward).distance_m).max()
    high_m[2] = max(min(ceiling_m, high_m[2] + BELOW_CEILING_M), devices_m[:, 2].max())
    low_m[2] = min(_floor_heights_m(scene, site), default=low_m[2])
    return (np.round([low_m, high_m], 3) + 0.0).tolist()


def _floor_heights_m(scene: Scene, site: dict[str, Any]) -> list[float]:
    """Of surfaces seen below the user. Frames are projected on the lowest, so a slab's underside is none."""
    rays = CameraRig([Calibration(**camera["calibration"]) for camera in site["cameras"]]).rays
    rays = rays[:: max(len(rays) // FLOOR_RAYS, 1)].copy()
    hits = cast(scene.fixed, rays)
    seen = hits.body >= 0
    heights_m = rays[seen, 2] + rays[seen, 5] * hits.distance_m[seen]
    return heights_m[heights_m < scene.user_position_m[:, 2].min()].tolist()

"""Stretches of a .blend file's animation, as scene files."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from pipeline_lib.errors import InputError
from pipeline_lib.formats.scene_file import write_scene
from pipeline_lib.geometry.scene import Scene
from pipeline_lib.simulation.blender.inside.bodies import Bodies
from pipeline_lib.simulation.blender.inside.devices import Devices
from pipeline_lib.simulation.blender.inside.opening import open_scene
from pipeline_lib.simulation.blender.inside.playing import play

MAX_FRAMES = 100_000


def read_takes(takes: Mapping[str, Mapping[str, Any]], **site: Any) -> list[dict[str, Any]]:
    """Write each take to the path that is its key, and return what each says of the site."""
    return [_read_take(Path(path), take["scene"], take["frames"], **site) for path, take in takes.items()]


def _read_take(
    path: Path,
    name: str | None,
    span: Sequence[int] | None,
    file: str,
    classes: Sequence[str],
    materials: Mapping[str, str],
) -> dict[str, Any]:
    scene = open_scene(file, name)
    source = f"{file}, scene `{scene.name}`"
    first, last = span or (scene.frame_start, scene.frame_end)
    if last - first >= MAX_FRAMES:
        raise InputError(source, f"the trajectory has over {MAX_FRAMES:,} frames", "Split it into several")
    if first < scene.frame_start or last > scene.frame_end:
        cause = f"runs from frame {scene.frame_start} to {scene.frame_end}, not from {first} to {last}"
        raise InputError(source, cause, "Correct the trajectory's `frames`, or the scene's range")
    units = scene.unit_settings
    unit_m = 1.0 if units.system == "NONE" else float(f"{units.scale_length:.7g}")  # single precision
    devices, bodies = Devices(scene, unit_m, source), Bodies(classes, materials, unit_m, source)

    def record(depsgraph: Any) -> None:
        devices.record(depsgraph)
        bodies.record(depsgraph)

    scene.camera = next(iter(devices.cameras.values()))
    play(scene, range(first, last + 1), record, source)
    found = Scene(bodies.result(), np.arange(first, last + 1), *devices.user_track())
    if not found.fixed:
        raise InputError(source, "has no object that stands still", "Add at least a floor")
    write_scene(found, path)
    return devices.description() | {"frame_rate_hz": round(scene.render.fps / scene.render.fps_base, 4)}

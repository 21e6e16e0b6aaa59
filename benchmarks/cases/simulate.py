"""Frames per second with files written, against Blender Workbench and one Sionna RT solve per frame.

Both sides get the same factory, six cameras, two base stations, tracing settings and threads. Blender runs
in a process of its own, without anti-aliasing and with its fastest PNG compression. It is timed for the
camera frames alone, while Beamsight also writes the class masks. Imports and a first frame, which compiles
shaders and kernels, are not timed on either side.

Agreement: Blender's class masks of the last frame, and each path that both sides list, in power, phase and
delay. The two shoot different rays, so Beamsight's paths must hold 97% of the power of the baseline's.
"""

import os
import subprocess
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.measure import Comparison, timed
from pipeline_lib.formats.images import read_image
from pipeline_lib.formats.insite.writer import write_paths_file
from pipeline_lib.geometry.poses import rotation
from pipeline_lib.simulation.lay_out import factory_description, factory_scene
from pipeline_lib.simulation.settings import Factory, Rendering, Tracing
from pipeline_lib.simulation.threads import thread_count

SIZES = (Factory(seed=100, frames=17, camera_px=120), Factory(seed=100, frames=49, camera_px=360))
BASELINE = "Blender Workbench and one Sionna RT solve per frame"


def compare(scratch: Path) -> Iterator[Comparison]:
    for warm_up in (_simulate, _solve_each_frame):
        warm_up(SIZES[0].model_copy(update={"frames": 2}), scratch / "warm")
    for factory in SIZES:
        ours, theirs = (scratch / f"{side}-{factory.camera_px}" for side in ("beamsight", "baseline"))
        beamsight_s, _ = timed(partial(_simulate, factory, ours), repeats=2)
        solving_s, links = timed(partial(_solve_each_frame, factory, theirs))
        command = [sys.executable, "-m", "benchmarks.cases.simulate", factory.model_dump_json(), str(theirs)]
        environment = os.environ | {"LP_NUM_THREADS": str(thread_count())}
        subprocess.run(
            command, cwd=Path(__file__).parents[2], env=environment, check=True, capture_output=True
        )
        _check_masks(factory, ours, theirs)
        _check_paths(factory, links)
        size = f"{factory.frames} frames of {3 * factory.camera_px}x{2 * factory.camera_px}"
        rendering_s = float((theirs / "seconds.txt").read_text())
        yield Comparison("simulate", size, BASELINE, rendering_s + solving_s, beamsight_s)


def _simulate(factory: Factory, folder: Path) -> None:
    from pipeline_lib.simulation.render import render_trajectory  # not in Blender's process
    from pipeline_lib.simulation.trace import trace_trajectory

    scene, site = factory_scene(factory, 0), factory_description(factory)
    render_trajectory(scene, site, Rendering(), folder)
    trace_trajectory(scene, site, Tracing(), folder)


def _solve_each_frame(factory: Factory, folder: Path) -> list:
    from tests.simulation.plain import solve_each_frame, strongest_by_link

    scene, stations_m = factory_scene(factory, 0), [one.position_m for one in factory.base_stations]
    links = strongest_by_link(scene, stations_m, solve_each_frame(scene, stations_m, Tracing()), Tracing())
    for index, paths in enumerate(links):
        write_paths_file(folder / "rays" / f"{index}.p2m", [paths])
    return links


def _check_paths(factory: Factory, expected: list) -> None:
    from pipeline_lib.simulation.path_search import search_paths
    from pipeline_lib.simulation.sionna_world import World
    from tests.simulation.plain import share_found, strongest_by_link

    scene, stations_m = factory_scene(factory, 0), [one.position_m for one in factory.base_stations]
    found = search_paths(World(scene, stations_m, Tracing()), len(scene.frames), Tracing())
    links = strongest_by_link(scene, stations_m, found, Tracing())
    if np.mean(list(map(share_found, expected, links))) < 0.97:
        raise AssertionError("Beamsight misses paths that a solve per frame finds")


def _check_masks(factory: Factory, ours: Path, theirs: Path) -> None:
    for camera in factory_description(factory).cameras:
        mask = read_image(max((ours / "masks" / camera.name).iterdir()))[..., 0]
        if (mask == read_image(theirs / f"mask-{camera.name}.png")[..., 0]).mean() < 0.995:
            raise AssertionError(f"Blender and Beamsight disagree on what {camera.name} sees")


def _render_in_blender(factory: Factory, folder: Path) -> None:
    import bpy
    from mathutils import Matrix

    scene, site = factory_scene(factory, 0), factory_description(factory)
    bpy.ops.wm.read_factory_settings(use_empty=True)
    stage = bpy.context.scene
    stage.render.engine = "BLENDER_WORKBENCH"
    stage.render.resolution_x = stage.render.resolution_y = factory.camera_px
    stage.render.image_settings.color_mode, stage.render.image_settings.compression = "RGB", 15
    stage.display.render_aa, stage.display.shading.color_type = "OFF", "OBJECT"
    stage.view_settings.view_transform = "Standard"

    def add(name: str, content: object) -> bpy.types.Object:
        added = bpy.data.objects.new(name, content)
        stage.collection.objects.link(added)
        return added

    objects, cameras = {}, {}
    for body in scene.bodies:
        mesh = bpy.data.meshes.new(body.name)
        mesh.from_pydata(body.vertices_m.tolist(), [], body.triangles.tolist())
        objects[body] = add(body.name, mesh)
        objects[body].color = (*body.colour, 1)
    for camera in site.cameras:
        lens = bpy.data.cameras.new(camera.name)
        lens.lens = lens.sensor_width * camera.calibration.focal_px[0] / factory.camera_px
        cameras[camera.name] = add(camera.name, lens)
        cameras[camera.name].location = camera.calibration.position_m
        cameras[camera.name].rotation_euler = Matrix(rotation(camera.calibration.orientation_deg)).to_euler()

    def render(steps: range, prefix: str) -> None:
        for step in steps:
            for body in scene.moving:
                objects[body].matrix_world = Matrix(body.poses[step])
            for name, stage.camera in cameras.items():
                stage.render.filepath = str(folder / f"{prefix.format(step)}-{name}.png")
                bpy.ops.render.render(write_still=True)

    steps = range(len(scene.frames))
    render(steps[:1], "warm")
    seconds, _ = timed(lambda: render(steps, "{}"))
    (folder / "seconds.txt").write_text(str(seconds))

    stage.display.shading.light, stage.view_settings.view_transform = "FLAT", "Raw"
    stage.render.dither_intensity = 0
    for body, shown in objects.items():
        shown.color = (*[site.mask_values[body.class_name] / 255] * 3, 1)
    render(steps[-1:], "mask")


if __name__ == "__main__":
    _render_in_blender(Factory.model_validate_json(sys.argv[1]), Path(sys.argv[2]))

"""A site as a new .blend file, with a scene for each trajectory. What they have in common is shared."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix

from pipeline_lib.formats.scene_file import read_scene
from pipeline_lib.geometry.scene import Body, Scene
from pipeline_lib.simulation.blender.conventions import MATERIAL_PREFIX
from pipeline_lib.simulation.blender.inside.colours import paint
from pipeline_lib.simulation.blender.inside.transforms import Array, transformed

USER_VEHICLE = "user"  # the body that carries the antenna
LAMP_W_PER_M2 = 3.0
BELOW_CEILING_M = 0.1


def write_blend(file: str, site: Mapping[str, Any], scenes: Mapping[str, str]) -> None:
    """`site` is as in site.yaml, and `scenes` gives each trajectory's scene file."""
    bpy.ops.wm.read_factory_settings(use_empty=True)
    placeholder = bpy.context.scene
    shared = None
    for name, path in scenes.items():
        trajectory = read_scene(Path(path))
        shared = shared or _shared(trajectory, site)
        scene = _new_scene(name, trajectory, site)
        scene.collection.children.link(shared)
        objects = _add_bodies(trajectory.moving, scene.collection, f" in {name}")
        for body in trajectory.moving:
            _animate(objects[body.name], trajectory.frames.tolist(), body.poses)
            if body.name == USER_VEHICLE and body.poses is not None:
                user = _add("user", None, scene.collection)
                user.parent, user.empty_display_type = objects[body.name], "ARROWS"
                user.location = transformed(np.linalg.inv(body.poses[0]), trajectory.user_position_m[0])
        scene.camera = bpy.data.objects[site["cameras"][0]["name"]]
    bpy.data.scenes.remove(placeholder)
    bpy.context.window.scene = bpy.data.scenes[next(iter(scenes))]
    bpy.ops.wm.save_as_mainfile(filepath=file, compress=True)


def _new_scene(name: str, trajectory: Scene, site: Mapping[str, Any]) -> Any:
    scene = bpy.data.scenes.new(name)
    scene.frame_start, scene.frame_end = trajectory.frames[[0, -1]].tolist()
    scene.frame_current = scene.frame_start
    render = scene.render
    render.fps, render.engine = round(site["frame_rate_hz"]), "BLENDER_WORKBENCH"
    render.resolution_x, render.resolution_y = site["cameras"][0]["calibration"]["size_px"]
    scene.display.render_aa, scene.view_settings.view_transform = "FXAA", "Standard"
    scene.display.shading.show_specular_highlight = False  # it would mark the seams between cameras
    return scene


def _shared(trajectory: Scene, site: Mapping[str, Any]) -> Any:
    shared = bpy.data.collections.new("site")
    for hall in _add_bodies(trajectory.fixed, shared).values():
        if np.allclose(hall.dimensions, np.ptp(site["bounds_m"], axis=0)):
            hall.display_type = "WIRE"  # or it hides everything in the viewport
    for station in site["base_stations"]:
        _place(_add(f"bs{station['tx_set']}", None, shared), station).empty_display_type = "ARROWS"
    for camera in site["cameras"]:
        lens, calibration = bpy.data.cameras.new(camera["name"]), camera["calibration"]
        lens.sensor_fit = "HORIZONTAL"
        lens.lens = lens.sensor_width * calibration["focal_px"][0] / calibration["size_px"][0]
        _place(_add(camera["name"], lens, shared), calibration)
    low_m, high_m = np.array(site["bounds_m"])
    lamp = bpy.data.lights.new("lamp", "AREA")  # for EEVEE and Cycles
    lamp.shape, (lamp.size, lamp.size_y) = "RECTANGLE", (high_m - low_m)[:2]
    lamp.energy = LAMP_W_PER_M2 * lamp.size * lamp.size_y
    _add("lamp", lamp, shared).location = (*(low_m + high_m)[:2] / 2, high_m[2] - BELOW_CEILING_M)
    return shared


def _add_bodies(bodies: Iterable[Body], parent: Any, suffix: str = "") -> dict[str, Any]:
    collections, objects = {}, {}
    for body in bodies:
        if body.class_name not in collections:
            collections[body.class_name] = bpy.data.collections.new(body.class_name)
            parent.children.link(collections[body.class_name])
        origin_m = body.vertices_m.min(axis=0) if body.poses is None else np.zeros(3)
        mesh = bpy.data.meshes.new(body.name)
        mesh.from_pydata((body.vertices_m - origin_m).tolist(), [], body.triangles.tolist())
        mesh.materials.append(bpy.data.materials.new(MATERIAL_PREFIX + body.material))
        paint(mesh.materials[0], body.colour)
        objects[body.name] = _add(body.name + suffix, mesh, collections[body.class_name])
        objects[body.name].location = origin_m
    return objects


def _animate(moving: Any, frames: Iterable[int], poses: Any) -> None:
    for frame, pose in zip(frames, poses, strict=True):
        moving.location = pose[:3, 3]
        moving.rotation_euler = Matrix(pose.tolist()).to_euler("XYZ", moving.rotation_euler)
        for channel in ("location", "rotation_euler"):
            moving.keyframe_insert(channel, frame=frame)


def _add(name: str, data: Any, collection: Any) -> Any:
    added = bpy.data.objects.new(name, data)
    collection.objects.link(added)
    return added


def _place(device: Any, placement: Mapping[str, Array]) -> Any:
    device.location = placement["position_m"]
    device.rotation_euler = np.deg2rad(placement["orientation_deg"])[::-1]
    return device

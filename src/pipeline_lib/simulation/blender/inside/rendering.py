"""Each camera's frames with the file's own look, then their class masks."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import bpy

from pipeline_lib.errors import InputError
from pipeline_lib.progress import progress
from pipeline_lib.simulation.blender.inside.classes import object_classes
from pipeline_lib.simulation.blender.inside.colours import linear
from pipeline_lib.simulation.blender.inside.devices import find_cameras
from pipeline_lib.simulation.blender.inside.opening import listed, open_scene, rendered_layer, turn_off

LEVEL_PROPERTY = "beamsight_mask_level"
NARROWEST_FILTER_PX = 0.01


def render_take(
    file: str,
    name: str | None,
    frames: Sequence[int],
    classes: Sequence[str],
    images: str,
    masks: str,
    threads: int,
) -> None:
    scene = open_scene(file, name)
    _refuse_missing_textures(file)
    render, settings = scene.render, scene.render.image_settings
    render.threads_mode, render.threads = "FIXED", threads
    render.use_persistent_data, render.use_file_extension = True, False
    turn_off(render, "use_stamp")  # dates and timings, on the image or in its header
    if hasattr(settings, "media_type"):
        settings.media_type = "IMAGE"
    settings.file_format, settings.color_mode, settings.color_depth = "PNG", "RGB", "8"
    cameras = find_cameras(scene, file)
    _render(scene, cameras, frames, Path(images), "frames")
    _show_classes(scene, classes)
    _render(scene, cameras, frames, Path(masks), "masks")


def _render(scene: Any, cameras: dict[str, Any], frames: Sequence[int], folder: Path, unit: str) -> None:
    for frame in progress(frames, unit):
        scene.frame_set(frame)
        for name, scene.camera in cameras.items():
            bpy.ops.render.render()
            # Blender's own output path would expand the # and {} in a folder's name.
            bpy.data.images["Render Result"].save_render(str(folder / name / f"{frame:05d}.png"), scene=scene)


def _refuse_missing_textures(file: str) -> None:
    """Blender would paint them pink."""
    stored = [image for image in bpy.data.images if image.source == "FILE" and not image.packed_file]
    paths = [image.filepath_from_user() for image in stored if image.users > image.use_fake_user]
    if missing := [path for path in paths if not Path(path).is_file()]:
        remedy = "Restore them, or use File > External Data > Pack Resources"
        raise InputError(file, f"the textures {listed(missing)} are not found", remedy)


def _show_classes(scene: Any, classes: Sequence[str]) -> None:
    """Each surface glows with its class's number, and one ray through each pixel's centre reads that."""
    for member, names in object_classes(classes).items():
        for name in names:
            member[LEVEL_PROPERTY] = linear([classes.index(name) / 255] * 3)[0]
            member.update_tag()
    for member in bpy.data.objects:
        if member.type in ("LIGHT", "VOLUME"):
            member.visible_camera = False
    for camera in bpy.data.cameras:
        camera.dof.use_dof = False
    scene.animation_data_clear()
    bpy.data.batch_remove(bpy.data.worlds)
    layer = rendered_layer(scene)
    layer.material_override, layer.samples = _glow(), 0

    render, cycles, view = scene.render, scene.cycles, scene.view_settings
    render.engine, render.use_motion_blur, render.dither_intensity = "CYCLES", False, 0
    cycles.device, cycles.samples, cycles.film_exposure, cycles.sample_clamp_direct = "CPU", 1, 1, 0
    cycles.use_denoising = cycles.use_adaptive_sampling = False
    cycles.pixel_filter_type, cycles.filter_width = "GAUSSIAN", NARROWEST_FILTER_PX
    scene.display_settings.display_device = "sRGB"
    view.view_transform, view.look, view.exposure, view.gamma = "Standard", "None", 0, 1
    turn_off(view, "use_")  # curves and white balance
    render.image_settings.color_mode, render.image_settings.color_management = "BW", "FOLLOW_SCENE"


def _glow() -> Any:
    material = bpy.data.materials.new("class")
    material.use_nodes = True
    tree = material.node_tree
    tree.nodes.clear()
    level, output = (tree.nodes.new(kind) for kind in ("ShaderNodeAttribute", "ShaderNodeOutputMaterial"))
    # Looked up on the object that places an instance and then on the instance's own, as for bodies.
    level.attribute_type, level.attribute_name = "INSTANCER", LEVEL_PROPERTY
    tree.links.new(level.outputs["Color"], output.inputs["Surface"])
    return material

"""Opens a .blend file so that it runs none of its own code and writes no file of its own choosing."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import bpy

from pipeline_lib.errors import InputError

MAX_LISTED = 5


def blender_version() -> tuple[int, int]:
    return bpy.app.version[:2]


def open_scene(file: str, name: str | None) -> Any:
    """The scene of this name, or else the one that was open when the file was saved."""
    try:
        bpy.ops.wm.open_mainfile(filepath=file, load_ui=False, use_scripts=False)
    except RuntimeError as error:
        cause = f"Blender {bpy.app.version_string} cannot open it ({' '.join(str(error).split())})"
        raise InputError(file, cause, "Give a .blend file saved by this version or an older one") from None
    if bpy.data.version[:2] > bpy.app.version[:2]:
        cause = "Blender {}.{} saved it, and {}.{} may misread it".format(
            *bpy.data.version[:2], *blender_version()
        )
        raise InputError(file, cause, "Give the newer `blender` as `program`")
    missing = [block.name for block in bpy.data.user_map() if getattr(block, "is_missing", False)]
    missing += [
        file.name for file in bpy.data.libraries if not Path(bpy.path.abspath(file.filepath)).exists()
    ]
    if missing:
        cause = f"links to {listed(missing)}, which cannot be found"
        raise InputError(file, cause, "Restore them, or use File > External Data > Find Missing Files")
    scene = bpy.context.scene if name is None else bpy.data.scenes.get(name)
    if scene is None:
        raise InputError(
            file, f"has no scene named `{name}`", f"Choose from {listed(bpy.data.scenes.keys())}"
        )
    bpy.context.window.scene = scene  # a render takes its frame number from the active scene

    render = scene.render
    render.use_freestyle = scene.cycles.shading_system = False  # both run scripts, whatever the preferences
    render.use_compositing = render.use_render_cache = False
    turn_off(render, "use_auto_generate_texture_cache")
    render.use_sequencer = render.use_border = render.use_multiview = render.use_single_layer = False
    scene.timeline_markers.clear()  # they can switch cameras
    layer = rendered_layer(scene)
    for other in scene.view_layers:
        other.use = other == layer
    return scene


def rendered_layer(scene: Any) -> Any:
    return next((layer for layer in scene.view_layers if layer.use), scene.view_layers[0])


def turn_off(settings: Any, prefix: str) -> None:
    """Clear those of the switches named `prefix...` that this version of Blender has."""
    for name in dir(settings):
        if name.startswith(prefix):
            setattr(settings, name, False)


def listed(names: Iterable[str]) -> str:
    quoted = [f"`{name}`" for name in sorted(set(names))]
    more = f" and {len(quoted) - MAX_LISTED} more" if len(quoted) > MAX_LISTED else ""
    return ", ".join(quoted[:MAX_LISTED]) + more

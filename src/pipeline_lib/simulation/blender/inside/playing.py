"""Steps through a scene as a render sees it.

Scripts normally see the viewport's version, with its own modifier levels and hidden objects. Only a render
engine is handed the other.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import bpy

from pipeline_lib.errors import InputError
from pipeline_lib.progress import progress
from pipeline_lib.simulation.blender.inside.opening import listed


def play(scene: Any, frames: Sequence[int], visit: Callable[[Any], None], source: str) -> None:
    """Call `visit` with the evaluated dependency graph of each frame."""
    world = scene.rigidbody_world
    if (
        world
        and world.enabled
        and world.collection
        and world.collection.objects
        and not world.point_cache.is_baked
    ):
        raise InputError(source, "its rigid-body simulation is not baked", "Bake it, and save the file")
    failures = []

    class Player(bpy.types.RenderEngine):
        bl_idname = bl_label = "BEAMSIGHT"

        def render(self, depsgraph: Any) -> None:
            try:
                if driven := list(_driven_by_python(depsgraph)):
                    cause = f"Python drivers, which are never run, control {listed(driven)}"
                    raise InputError(source, cause, "Bake the motion to keyframes and remove the drivers")
                for frame in progress(frames, "frames"):
                    self.frame_set(frame, 0)
                    visit(depsgraph)
            except Exception as error:  # Blender would print it and carry on
                failures.append(error)

    bpy.utils.register_class(Player)
    scene.render.engine = Player.bl_idname
    bpy.ops.render.render()
    bpy.utils.unregister_class(Player)
    if failures:
        raise failures[0]


def _driven_by_python(depsgraph: Any) -> Iterator[str]:
    """Blender works out simple expressions, such as `frame / 20`, without Python."""
    for block in depsgraph.ids:
        for curve in getattr(getattr(block.original, "animation_data", None), "drivers", ()):
            if not curve.mute and curve.driver.type == "SCRIPTED" and not curve.driver.is_simple_expression:
                yield block.name

"""The electrical properties that tracing gives each material, for use in another ray tracer."""

from pipeline_lib.errors import InputError
from pipeline_lib.formats.insite.scene_export import Slab
from pipeline_lib.geometry.scene import Scene
from pipeline_lib.simulation.sionna_world import THICKNESS_M, rt


def material_slabs(scene: Scene, frequency_hz: float) -> dict[str, Slab]:
    names = {body.material for body in scene.bodies}
    try:
        return {
            name: Slab(*rt.radio_materials.itu.itu_material(name, frequency_hz), THICKNESS_M)
            for name in names
        }
    except ValueError as error:
        raise InputError("tracing.frequency_hz", str(error), "Choose another frequency") from None

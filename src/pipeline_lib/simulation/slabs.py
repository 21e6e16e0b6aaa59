"""The electrical properties that tracing gives each material, for use in another ray tracer."""

from pipeline_lib.errors import InputError
from pipeline_lib.formats.insite.scene_export import Slab
from pipeline_lib.geometry.scene import Scene
from pipeline_lib.simulation.sionna_world import THICKNESS_M, rt


def material_slabs(scene: Scene, frequency_hz: float) -> dict[str, Slab]:
    names = {body.material for body in scene.bodies}
    try:
        found = {name: rt.radio_materials.itu.itu_material(name, frequency_hz) for name in names}
    except ValueError as error:
        raise InputError("tracing.frequency_hz", str(error), "Choose another frequency") from None
    return {
        name: Slab(permittivity, conductivity_s_per_m, THICKNESS_M)
        for name, (permittivity, conductivity_s_per_m) in found.items()
    }

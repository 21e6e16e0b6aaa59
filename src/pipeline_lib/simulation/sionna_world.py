"""A scene inside Sionna RT. Importing this chooses the LLVM library and the CPU, before Sionna does."""

# ruff: noqa: E402
import os
from collections.abc import Sequence

import numpy as np

from pipeline_lib.errors import InputError
from pipeline_lib.geometry.scene import Body, Scene, merged_mesh
from pipeline_lib.settings import Vector
from pipeline_lib.simulation.requirements import LLVM_VARIABLE, find_llvm

os.environ[LLVM_VARIABLE] = str(find_llvm())
import drjit as dr  # noqa: F401
import mitsuba as mi

mi.set_variant("llvm_ad_mono_polarized")
from sionna import rt

# Sionna's materials are slabs; this is thick enough for concrete to reflect as a solid wall does.
THICKNESS_M = 0.2


class World:
    """One mesh per material for the fixed bodies, and one for the moving ones, whose vertices `pose` sets."""

    def __init__(self, scene: Scene, stations_m: Sequence[Vector], frequency_hz: float) -> None:
        self._scene = scene
        shapes, self._movers = {}, {}
        for material in sorted({body.material for body in scene.bodies}):
            surface = rt.ITURadioMaterial(material, material, THICKNESS_M)
            for kind, bodies in (("fixed", scene.fixed), ("moving", scene.moving)):
                if made_of_it := [body for body in bodies if body.material == material]:
                    name = f"{kind}-{material}"
                    shapes[name] = rt.SceneObject(_mesh(made_of_it), name, radio_material=surface).mi_mesh
                    if kind == "moving":
                        self._movers[name] = made_of_it
        self.sionna = rt.Scene(mi.load_dict({"type": "scene", **shapes}, optimize=False))
        try:
            self.sionna.frequency = frequency_hz
        except ValueError as error:
            raise InputError("tracing.frequency_hz", str(error), "Choose another frequency") from None
        dipole = rt.PlanarArray(num_rows=1, num_cols=1, pattern="hw_dipole", polarization="V")
        self.sionna.tx_array = self.sionna.rx_array = dipole
        for number, position_m in enumerate(stations_m):
            self.sionna.add(rt.Transmitter(f"station-{number}", list(position_m)))
        self.sionna.add(rt.Receiver("user", [0.0, 0.0, 0.0]))

    def pose(self, step: int) -> None:
        parameters = self.sionna.mi_scene_params
        for name, bodies in self._movers.items():
            vertices_m = np.concatenate([body.vertices_at(step) for body in bodies], dtype=np.float32)
            parameters[f"{name}.vertex_positions"] = vertices_m.ravel()
        parameters.update()
        self.sionna.receivers["user"].position = self._scene.user_position_m[step].tolist()


def _mesh(bodies: Sequence[Body]) -> mi.Mesh:
    vertices_m, triangles = merged_mesh(bodies)
    mesh = mi.Mesh("bodies", len(vertices_m), len(triangles))
    parameters = mi.traverse(mesh)
    parameters["vertex_positions"] = vertices_m.astype(np.float32).ravel()
    parameters["faces"] = triangles.astype(np.uint32).ravel()
    parameters.update()
    return mesh

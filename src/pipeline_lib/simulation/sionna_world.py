"""Several frames of a scene inside Sionna RT at once, stacked as storeys.

A call to Sionna costs much the same for one frame's paths as for many. Importing this chooses the LLVM
library and the CPU, before Sionna does.
"""

# ruff: noqa: E402
import math
import os
from collections.abc import Sequence
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pipeline_lib.errors import InputError
from pipeline_lib.geometry.scene import Body, Scene, merged_mesh
from pipeline_lib.settings import Vector
from pipeline_lib.simulation.requirements import LLVM_VARIABLE, find_llvm
from pipeline_lib.simulation.settings import Tracing

os.environ[LLVM_VARIABLE] = str(find_llvm())
import drjit as dr
import mitsuba as mi

mi.set_variant("llvm_ad_mono_polarized")
from sionna import rt

# Sionna's materials are slabs; this is thick enough for concrete to reflect as a solid wall does.
THICKNESS_M = 0.2
STOREY_GAP_M = 1
TALLEST_STACK_M = 500  # centred on zero, where single precision keeps 0.015 mm: a degree of phase at 28 GHz
MOST_TRIANGLES = 1_000_000  # in all storeys together, unless one alone has more


class World:
    """One mesh per material, which repeats that material's triangles for each storey.

    Attributes:
        shifts_m: What to add to a site point to reach each storey, shape (storeys, 3).
        meshes: By the number that Sionna gives each.
    """

    def __init__(self, scene: Scene, stations_m: Sequence[Vector], tracing: Tracing) -> None:
        self._scene, self.stations_m = scene, np.array(stations_m)
        low_m, high_m = _extent_m(scene, self.stations_m)
        self.storey_height_m = math.ceil(high_m[2] - low_m[2]) + 2 * STOREY_GAP_M
        triangles = sum(len(body.triangles) for body in scene.bodies)
        room = min(TALLEST_STACK_M // self.storey_height_m, MOST_TRIANGLES // max(triangles, 1))
        self.storeys = max(1, min(tracing.search_interval, room))
        self.levels_m = (np.arange(self.storeys) - self.storeys // 2) * self.storey_height_m
        self.shifts_m = np.outer(self.levels_m, (0, 0, 1)) - ((low_m + high_m) / 2).round()

        self._bodies: dict[str, list[Body]] = {}
        for body in scene.bodies:
            material = next(
                (new for old, new in tracing.materials.items() if old == body.material), body.material
            )
            self._bodies.setdefault(f"made-of-{material}", []).append(replace(body, material=material))
        meshes = {name: self._mesh(name, bodies) for name, bodies in self._bodies.items()}
        self.meshes: dict[int, Any] = {mesh_numbers(mi.ShapePtr(mesh))[0]: mesh for mesh in meshes.values()}
        self.sionna = rt.Scene(mi.load_dict({"type": "scene", **meshes}, optimize=False))
        try:
            self.sionna.frequency = tracing.frequency_hz
        except ValueError as error:
            raise InputError("tracing.frequency_hz", str(error), "Choose another frequency") from None

    def pose(self, steps: Sequence[int]) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """Show a step on each storey. Returns the stations (storeys, stations, 3) and users (storeys, 3)."""
        parameters = self.sionna.mi_scene_params
        for name, bodies in self._bodies.items():
            if any(body.poses is not None for body in bodies):
                parameters[f"{name}.vertex_positions"] = self._stacked_m(bodies, steps)
        parameters.update()
        return self.stations_m + self.shifts_m[:, None], self._scene.user_position_m[steps] + self.shifts_m

    def _stacked_m(self, bodies: Sequence[Body], steps: Sequence[int]) -> NDArray[np.float32]:
        storeys = zip(steps, self.shifts_m, strict=True)
        parts_m = [body.vertices_at(step) + shift_m for step, shift_m in storeys for body in bodies]
        return np.concatenate(parts_m, dtype=np.float32).ravel()

    def _mesh(self, name: str, bodies: list[Body]) -> mi.Mesh:
        vertices_m, triangles = merged_mesh(bodies * self.storeys)
        mesh = mi.Mesh(name, len(vertices_m), len(triangles))
        parameters = mi.traverse(mesh)
        parameters["vertex_positions"] = self._stacked_m(bodies, [0] * self.storeys)
        parameters["faces"] = triangles.astype(np.uint32).ravel()
        parameters.update()
        material = bodies[0].material
        surface = rt.ITURadioMaterial(material, material, THICKNESS_M)
        return rt.SceneObject(mesh, name, radio_material=surface).mi_mesh


def points(points_m: NDArray[np.float64]) -> mi.Point3f:
    """Any array of shape (..., 3), as data rather than as constants compiled into Sionna's kernels."""
    converted = mi.Point3f(points_m.reshape(-1, 3).T.astype(np.float32))
    dr.make_opaque(converted)
    return converted


def mesh_numbers(meshes: Any) -> Any:
    return dr.reinterpret_array(mi.UInt, meshes)


def numbered_meshes(numbers: Any) -> Any:
    return dr.reinterpret_array(mi.MeshPtr, numbers)


def _extent_m(scene: Scene, stations_m: NDArray[np.float64]) -> tuple[NDArray[np.float64], ...]:
    """Opposite corners of a box that holds every body and antenna in every frame."""
    points_m = [stations_m, scene.user_position_m, *(body.vertices_m for body in scene.fixed)]
    for body in scene.bodies:
        if body.poses is not None:
            spans_m = zip(body.vertices_m.min(axis=0), body.vertices_m.max(axis=0), strict=True)
            corners_m = np.array(list(product(*spans_m, [1])))
            points_m.append((corners_m @ body.poses.mT)[..., :3].reshape(-1, 3))
    every_m = np.concatenate(points_m)
    return every_m.min(axis=0), every_m.max(axis=0)

"""Every rendered mesh of a scene, as rigid bodies."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pipeline_lib.errors import InputError, InputErrors
from pipeline_lib.geometry.scene import Body
from pipeline_lib.simulation.blender.conventions import RADIO_MATERIALS, radio_material
from pipeline_lib.simulation.blender.inside.classes import object_classes
from pipeline_lib.simulation.blender.inside.colours import paint_of
from pipeline_lib.simulation.blender.inside.opening import listed
from pipeline_lib.simulation.blender.inside.transforms import Array, rigid_part, transformed

MAX_OBJECTS = 100_000
MAX_TRIANGLES = 20_000_000
RIGID_WITHIN_M = 1e-3


@dataclass
class Shown:
    """An object or instance as the first frame shows it, and its matrix at each step where that changed."""

    name: str
    classes: set[str]
    slots: list[Any]
    vertices: NDArray[np.float32]
    triangles: NDArray[np.int32]
    slot_of_triangle: NDArray[np.int32]
    latest: Any = None
    changes: dict[int, Array] = field(default_factory=dict)


class Bodies:
    """Call `record` in each frame, then `result`."""

    def __init__(
        self, classes: Sequence[str], materials: Mapping[str, str], unit_m: float, source: str
    ) -> None:
        self._classes, self._materials, self._unit_m, self._source = classes, materials, unit_m, source
        self._classes_of = object_classes(classes)
        self._shown: dict[tuple, Shown] = {}
        self._steps = self._triangles = 0

    def record(self, depsgraph: Any) -> None:
        absent = dict(self._shown)
        for instance in depsgraph.object_instances:
            shape = instance.object
            # Curves and text come a second time, as meshes.
            if shape.type != "MESH" or not instance.show_self or not shape.data.polygons:
                continue
            placer = instance.parent.original if instance.is_instance else None
            key = (shape.original, placer, tuple(instance.persistent_id) if placer else ())
            if not self._steps:
                self._shown[key] = self._first_sight(shape, placer)
            elif absent.pop(key, None) is None:
                raise self._comes_or_goes(shape.name, depsgraph)
            self._follow(self._shown[key], instance)
        for shown in absent.values():
            raise self._comes_or_goes(shown.name, depsgraph)
        self._steps += 1

    def result(self) -> tuple[Body, ...]:
        every = sorted(self._shown.values(), key=lambda shown: shown.name)
        faults = defaultdict(list)
        for shown in every:
            if fault := self._fault(shown):
                faults[fault].append(shown.name)
        if faults:
            raise InputErrors(
                [
                    InputError(self._source, f"{cause}: {listed(names)}", remedy)
                    for (cause, remedy), names in faults.items()
                ]
            )
        return tuple(body for shown in every for body in self._bodies(shown))

    def _first_sight(self, shape: Any, placer: Any) -> Shown:
        mesh = shape.data
        mesh.calc_loop_triangles()
        self._triangles += len(mesh.loop_triangles)
        if self._triangles > MAX_TRIANGLES or len(self._shown) >= MAX_OBJECTS:
            cause = f"has over {MAX_TRIANGLES:,} triangles or {MAX_OBJECTS:,} objects, instances included"
            raise InputError(self._source, cause, "Simplify it, or disable small parts in renders")
        return Shown(
            shape.name if placer in (None, shape.original) else f"{placer.name}/{shape.name}",
            self._classes_of[placer] or self._classes_of[shape.original],
            [slot.material and slot.material.original for slot in shape.material_slots] or [None],
            _read(mesh.vertices, "co", np.float32, 3),
            _read(mesh.loop_triangles, "vertices", np.int32, 3),
            _read(mesh.loop_triangles, "material_index", np.int32, 1)[:, 0].clip(
                0, max(len(shape.material_slots) - 1, 0)
            ),
        )

    def _follow(self, shown: Shown, instance: Any) -> None:
        if instance.matrix_world != shown.latest:
            shown.latest = instance.matrix_world.copy()
            shown.changes[self._steps] = np.diag([*[self._unit_m] * 3, 1]) @ np.array(shown.latest, float)
        vertices = _read(instance.object.data.vertices, "co", np.float32, 3)
        if not np.array_equal(vertices, shown.vertices, equal_nan=True):
            same_count = vertices.shape == shown.vertices.shape
            if (
                not same_count
                or np.abs((vertices - shown.vertices) @ shown.changes[0][:3, :3].T).max() > RIGID_WITHIN_M
            ):
                raise self._deforms(shown.name)

    def _fault(self, shown: Shown) -> tuple[str, str] | None:
        """The cause and the remedy, if an object cannot be a body."""
        if not shown.classes:
            return (
                "these objects have no class",
                f"Put each in a collection named one of {', '.join(self._classes)}",
            )
        if len(shown.classes) > 1:
            return f"these objects have the classes {listed(shown.classes)}", "Unlink each from all but one"
        if not (np.isfinite(shown.vertices).all() and np.isfinite(list(shown.changes.values())).all()):
            return "these objects have coordinates that are not finite", "Repair or delete them"
        if None in self._radio_materials(shown).values():
            (name,) = shown.classes
            return f"these objects of class {name} have faces with no radio material", (
                f"Write, say, `materials: {{{name}: metal}}` under `blend`, or name their materials "
                f"one of {', '.join(RADIO_MATERIALS)}"
            )
        return None

    def _radio_materials(self, shown: Shown) -> dict[int, str | None]:
        """By slot, for those in use."""
        (name,) = shown.classes
        used = {slot: shown.slots[slot] for slot in np.unique(shown.slot_of_triangle).tolist()}
        return {
            slot: (look and radio_material(look.name)) or self._materials.get(name)
            for slot, look in used.items()
        }

    def _bodies(self, shown: Shown) -> Iterator[Body]:
        """One for each radio material."""
        placing, poses = shown.changes[0], None
        if len(shown.changes) > 1:
            matrices = np.array(list(shown.changes.values()))
            poses = rigid_part(matrices)
            scalings = np.linalg.inv(poses) @ matrices
            if np.ptp(scalings[:, :3, :3], axis=0).max() * np.abs(shown.vertices).max() > RIGID_WITHIN_M:
                raise self._deforms(shown.name)
            placing, poses = scalings[0], poses.repeat(np.diff([*shown.changes, self._steps]), axis=0)
        outward = shown.triangles[:, ::-1] if np.linalg.det(placing) < 0 else shown.triangles
        # Imported meshes often give each face its own vertices, and such edges cannot diffract.
        vertices, welded = np.unique(shown.vertices + 0.0, axis=0, return_inverse=True)
        triangles = welded.ravel()[outward]
        has_area = (triangles != np.roll(triangles, 1, axis=1)).all(axis=1)
        (class_name,) = shown.classes
        materials = self._radio_materials(shown)
        for material in dict.fromkeys(materials.values()):
            slots = [slot for slot in materials if materials[slot] == material]
            own = has_area & np.isin(shown.slot_of_triangle, slots)
            if material and own.any():
                colour = paint_of(shown.slots[np.bincount(shown.slot_of_triangle[own]).argmax()])
                used, corners = np.unique(triangles[own], return_inverse=True)
                mesh = transformed(placing, vertices[used].astype(float)), corners.reshape(-1, 3)
                yield Body(shown.name, class_name, material, colour, *mesh, poses)

    def _comes_or_goes(self, name: str, depsgraph: Any) -> InputError:
        cause = f"`{name}` appears or disappears at frame {depsgraph.scene_eval.frame_current}"
        return InputError(self._source, cause, "Keep it visible, or end the trajectory before that frame")

    def _deforms(self, name: str) -> InputError:
        remedy = "Build it of rigid parts, and animate only their locations and rotations"
        return InputError(self._source, f"`{name}` changes its shape or size", remedy)


def _read(items: Any, attribute: str, kind: type, width: int) -> NDArray:
    values: NDArray = np.empty(len(items) * width, kind)
    items.foreach_get(attribute, values)
    return values.reshape(-1, width)

"""Boxes as Parquet tables: those of a scan with their hall, and those of each camera frame."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from pipeline_lib.formats.parquet import read_table, table_metadata, write_table
from pipeline_lib.geometry.boxes import Floats
from pipeline_lib.geometry.hall import Hall

BOX_COLUMNS = ("x_m", "y_m", "z_m", "half_length_m", "half_width_m", "half_height_m", "yaw_rad")
STEP_COLUMNS = ("step_x_m", "step_y_m")
SURFACES, OBJECTS = "surfaces", "objects"


@dataclass(frozen=True)
class Sightings:
    """A frame's objects: boxes (objects, 7), how far each moves in a frame (objects, 2), and their tiers."""

    boxes: Floats
    step_m: Floats
    tier: NDArray[np.intp]


NOTHING_SEEN = Sightings(np.empty((0, 7)), np.empty((0, 2)), np.empty(0, np.intp))


def write_surfaces(path: Path, hall: Hall, boxes: Floats) -> None:
    table = pa.table(list(boxes.T), names=BOX_COLUMNS)
    write_table(table, path, SURFACES, hall=hall.box.tolist(), sides=hall.sides.tolist())


def read_surfaces(path: Path) -> tuple[Hall, Floats]:
    table = read_table(path, SURFACES)
    facts = table_metadata(table)
    return Hall(np.array(facts["hall"]), np.array(facts["sides"])), _matrix(table, BOX_COLUMNS)


def write_objects(path: Path, frames: Iterable[tuple[int, Sightings]]) -> None:
    numbers, seen = zip(*[(0, NOTHING_SEEN), *frames], strict=True)
    values = np.vstack([np.hstack([each.boxes, each.step_m]) for each in seen])
    keys = np.repeat(numbers, [len(each.tier) for each in seen]), np.concatenate([each.tier for each in seen])
    write_table(
        pa.table([*keys, *values.T], names=("frame", "tier", *BOX_COLUMNS, *STEP_COLUMNS)), path, OBJECTS
    )


class ObjectFile:
    """`objects[frame]` is what that frame shows."""

    def __init__(self, path: Path) -> None:
        table = read_table(path, OBJECTS)
        self._frame = table["frame"].to_numpy()
        self._columns = _matrix(table, BOX_COLUMNS), _matrix(table, STEP_COLUMNS), table["tier"].to_numpy()

    def __getitem__(self, frame: int) -> Sightings:
        rows = slice(*np.searchsorted(self._frame, (frame, frame + 1)))
        return Sightings(*(column[rows] for column in self._columns))


def _matrix(table: pa.Table, names: Iterable[str]) -> Floats:
    return np.column_stack([table[name].to_numpy() for name in names])

"""The table of boxes that users bring for paper 2: a row per box, with its sample's frame number."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from pipeline_lib.atomic import atomic_path
from pipeline_lib.formats.csv_table import read_csv_table
from pipeline_lib.formats.positions import DEGREES, METRES, scaled
from pipeline_lib.geometry.boxes import Floats

BOX_TABLE = "boxes.csv"
CENTRE_NAMES = [(axis, *(f"{word}{axis}" for word in ("c", "centre", "center", "pos"))) for axis in "xyz"]
SIZE_NAMES = [
    (name, name[0], f"size{axis}") for name, axis in zip(("length", "width", "height"), "xyz", strict=True)
]
MOST_BOXES = 64  # in a sample


def read_box_table(path: Path) -> dict[int, Floats]:
    """Each frame's boxes, in the table's order."""
    table, values = read_csv_table(path), []
    for names in CENTRE_NAMES + SIZE_NAMES:
        if (column := table.column(names)) is None:
            raise table.error(f"has no `{names[0]}` column", "Give frame, x, y, z, length, width and height")
        values.append(scaled(table, column, METRES))
    yaw, frames = table.column(("yaw", "rotation", "angle", "heading", "orientation")), table.frames()
    values.append(np.deg2rad(scaled(table, yaw, DEGREES)) if yaw else np.zeros(len(frames)))
    boxes = np.column_stack(values) * [1, 1, 1, 0.5, 0.5, 0.5, 1]
    if (flat := (boxes[:, 3:6] <= 0).any(axis=1)).any():
        raise table.error("a box has a size that is not above 0", "Correct or remove the row", flat.argmax())
    numbers, firsts, counts = np.unique(frames, return_index=True, return_counts=True)
    if counts.max() > MOST_BOXES:
        cause = f"frame {numbers[counts.argmax()]} has more than the limit of {MOST_BOXES} boxes"
        raise table.error(cause, "Give each sample its own frame number", firsts[counts.argmax()])
    groups = np.split(boxes[np.argsort(frames, kind="stable")], counts.cumsum()[:-1])
    return dict(zip(numbers.tolist(), groups, strict=True))


def write_box_table(path: Path, frames: Mapping[int, Floats]) -> None:
    rows = [
        (frame, *box[:3], *2 * box[3:6], np.rad2deg(box[6]))
        for frame, boxes in frames.items()
        for box in boxes
    ]
    with atomic_path(path) as partial:
        header = "frame,x_m,y_m,z_m,length_m,width_m,height_m,yaw_deg"
        np.savetxt(partial, rows, fmt=["%d", *["%.4f"] * 7], delimiter=",", header=header, comments="")

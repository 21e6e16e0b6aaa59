"""Finds the parts of a fixed camera's view that need segmenting again."""

import cv2
import numpy as np
from numpy.typing import NDArray

from pipeline_lib.sensing.stitching import Pixels

CELL_PX = 8  # the compact network's stride: windows start on its grid
CORE_CELLS = 8
MARGIN_CELLS = 2
WINDOW_PX = (CORE_CELLS + 2 * MARGIN_CELLS) * CELL_PX
Area = tuple[slice, slice]


def thumbnail(image: Pixels) -> Pixels:
    """Means of 2x2 pixels, which halve the sensor's noise."""
    return cv2.resize(image, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)


def stale_cells(now: Pixels, before: Pixels, threshold: int) -> NDArray[np.uint8]:
    """1 for each cell in or next to which two thumbnails differ by over `threshold` levels."""
    side = CELL_PX // 2
    difference = cv2.absdiff(now, before)
    by_rows = difference.reshape(len(now) // side, side, -1).max(axis=1)
    changed = by_rows.reshape(len(by_rows), -1, side * 3).max(axis=2) > threshold
    return cv2.dilate(changed.astype(np.uint8), np.ones((3, 3), np.uint8))


def covering_cores(stale: NDArray[np.uint8]) -> list[Area]:
    """Areas of cells, at most CORE_CELLS a side, that together hold every stale cell."""
    left_over = stale.copy()
    cores = []
    for left, top, width, height, _ in cv2.connectedComponentsWithStats(stale)[2][1:].tolist():
        for rows in _spans(top, height):
            for columns in _spans(left, width):
                if left_over[rows, columns].any():
                    left_over[rows, columns] = 0
                    cores.append((rows, columns))
    return cores


def window_around(core: Area, cells: tuple[int, ...]) -> Area:
    """The pixels that the network sees for a core: centred on it, but within a view of this many cells."""
    side = WINDOW_PX // CELL_PX
    top, left = (
        min(max((span.start + span.stop - side) // 2, 0), count - side)
        for span, count in zip(core, cells, strict=True)
    )
    return scaled(np.s_[top : top + side, left : left + side], CELL_PX)


def scaled(area: Area, factor: int) -> Area:
    rows, columns = area
    return np.s_[rows.start * factor : rows.stop * factor, columns.start * factor : columns.stop * factor]


def _spans(start: int, length: int) -> list[slice]:
    count = -(-length // CORE_CELLS)
    return [
        slice(start + length * part // count, start + length * (part + 1) // count) for part in range(count)
    ]

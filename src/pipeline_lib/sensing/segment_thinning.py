"""The network sees every `step`-th pixel of a large view; the pixels between take their class by colour."""

import cv2
import numpy as np

from pipeline_lib.sensing.stitching import Pixels

MAX_THINNED_PX = 512
LEVELS_PER_STEP = 8  # a sample one step further away must match better by this, summed over R, G and B
HELD_LEVELS = 24  # the lead of a pixel's last class, above what the sensor's noise does to a match
CORNER_ROWS, CORNER_COLUMNS = np.array([[0], [0], [1], [1]]), np.array([[0], [1], [0], [1]])


def fitting_step(longest_side_px: int) -> int:
    return -(-longest_side_px // MAX_THINNED_PX)


def fill_in(samples: Pixels, image: Pixels, step: int, last_map: Pixels | None = None) -> Pixels:
    """The classes of all of `image`, from those of `image[::step, ::step]`.

    Each pixel takes the class of whichever of the four samples around it is closest in colour and place.
    Only cells whose corners disagree need that search.
    """
    if step == 1:
        return samples
    height, width = image.shape[:2]
    blocks = cv2.resize(samples, None, fx=step, fy=step, interpolation=cv2.INTER_NEAREST_EXACT)
    classes = np.ascontiguousarray(blocks[:height, :width], np.uint8)
    mixed = cv2.morphologyEx(samples, cv2.MORPH_GRADIENT, np.ones((2, 2), np.uint8), anchor=(0, 0))
    rows, columns = np.divmod(np.flatnonzero(mixed > 0), samples.shape[1])

    # Axes from here on: corners, pixels of a cell, cells.
    down, across = np.indices((step, step)).reshape(2, -1, 1)
    pixels = np.minimum(rows * step + down, height - 1) * width
    pixels += np.minimum(columns * step + across, width - 1)
    corner_rows = np.minimum(rows + CORNER_ROWS, len(samples) - 1)[:, None]
    corner_columns = np.minimum(columns + CORNER_COLUMNS, samples.shape[1] - 1)[:, None]
    candidates = samples[corner_rows, corner_columns]
    colours = image.reshape(-1, 3)
    own, offered = (
        np.moveaxis(colours.take(places, axis=0), -1, 0).astype(np.int16, order="C")
        for places in (pixels, (corner_rows * width + corner_columns) * step)
    )
    distance = np.hypot(down / step - CORNER_ROWS[:, None], across / step - CORNER_COLUMNS[:, None])
    misfit = np.abs(own[:, None] - offered).sum(axis=0, dtype=np.int32)
    misfit += np.rint(LEVELS_PER_STEP * distance).astype(np.int32)
    if last_map is not None:
        misfit -= (candidates == last_map.take(pixels)) * np.int32(HELD_LEVELS)
    classes.put(pixels, (misfit << 8 | candidates).min(axis=0) & 0xFF)  # far quicker than argmin
    return classes

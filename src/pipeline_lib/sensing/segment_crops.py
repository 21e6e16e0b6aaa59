"""Training batches: crops that favour rare classes and edges, turned and relit at random."""

from collections import defaultdict
from collections.abc import Iterable

import cv2
import numpy as np

from pipeline_lib.sensing.stitching import Pixels

UNAIMED_SHARE = 0.2
EDGE_PIXELS_KEPT = 256  # of each class in each frame
BRIGHTNESS_RANGE = 0.2  # natural logarithms of gain
TINT_RANGE = 0.05
PAINT_RANGE = 0.1


class CropSampler:
    """Most crops hold an edge of a class, and every class is as likely as any other."""

    def __init__(self, examples: Iterable[tuple[Pixels, Pixels]], crop_px: int) -> None:
        self._crop_px = crop_px
        self._frames: list[Pixels] = []  # RGB, then the class
        edges = defaultdict(list)
        for index, (image, mask) in enumerate(examples):
            frame = np.dstack([image, mask])
            shortfall = [(0, max(crop_px - length, 0)) for length in mask.shape]
            self._frames.append(np.pad(frame, [*shortfall, (0, 0)], mode="symmetric"))
            rows, columns = np.nonzero(cv2.morphologyEx(mask, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)))
            labels = mask[rows, columns]
            for label in np.unique(labels).tolist():
                own = np.flatnonzero(labels == label)
                kept = own[:: len(own) // EDGE_PIXELS_KEPT + 1]
                edges[label].append(np.column_stack([np.full(len(kept), index), rows[kept], columns[kept]]))
        self._classes = 1 + max(int(frame[..., 3].max()) for frame in self._frames)
        self._edges = [np.concatenate(edges[label]) for label in sorted(edges)]

    def batch(self, size: int, random: np.random.Generator) -> tuple[Pixels, Pixels]:
        """RGB levels (size, crop, crop, 3) and classes (size, crop, crop)."""
        crops = [self._crop(random) for _ in range(size)]
        images = [self._repainted(crop, random) for crop in crops]
        return np.stack(images), np.stack(crops)[..., 3]

    def _crop(self, random: np.random.Generator) -> Pixels:
        side = self._crop_px
        if self._edges and random.random() > UNAIMED_SHARE:
            edges = self._edges[random.integers(len(self._edges))]
            index, *target = edges[random.integers(len(edges))]
        else:
            index = random.integers(len(self._frames))
            target = random.integers(self._frames[index].shape[:2]).tolist()
        frame = self._frames[index]
        corner = target - random.integers(side // 4, side - side // 4, 2)
        top, left = np.clip(corner, 0, np.subtract(frame.shape[:2], side))
        crop = frame[top : top + side, left : left + side]
        flip, transpose = random.integers(-1, 3), random.integers(2)
        crop = cv2.transpose(crop) if transpose else crop
        return cv2.flip(crop, int(flip)) if flip < 2 else crop

    def _repainted(self, crop: Pixels, random: np.random.Generator) -> Pixels:
        """New light for the whole crop, and a slightly different paint for each class."""
        light = random.uniform(-BRIGHTNESS_RANGE, BRIGHTNESS_RANGE) + random.uniform(
            -TINT_RANGE, TINT_RANGE, 3
        )
        paints = random.uniform(-1, 1, (self._classes, 3)) + random.uniform(-1, 1, (self._classes, 1))
        gains = np.exp(light + random.uniform(0, PAINT_RANGE) * paints).astype(np.float32)
        levels = cv2.multiply(crop[..., :3], gains.take(crop[..., 3], axis=0), dtype=cv2.CV_8U)
        return np.asarray(levels, np.uint8)

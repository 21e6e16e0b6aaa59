"""Pixel accuracy (Eq. 8) and mean intersection over union (Eq. 9)."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

ABSENT_CLASSES = "a class that is in neither a frame's mask nor its map is left out of that frame's mean"


class SegmentationScores:
    def __init__(self, classes: Sequence[str]) -> None:
        self._classes = classes
        self._frames = 0
        self._miou_sum = 0.0
        self._confusion = np.zeros((len(classes), len(classes)), np.int64)

    def add(self, truth: NDArray[np.uint8], predicted: NDArray[np.uint8]) -> None:
        count = len(self._classes)
        pairs = truth.astype(np.uint16) * count + predicted
        confusion = np.bincount(pairs.ravel(), minlength=count**2).reshape(count, count)
        self._confusion += confusion
        self._miou_sum += float(np.nanmean(_iou(confusion)))
        self._frames += 1

    def summary(self) -> dict[str, Any]:
        """Eq. 9 averages over frames. The figures per class pool their pixels, and are None for 0/0."""
        if not self._frames:
            return {"scored_frames": 0, "pixel_accuracy": None, "miou": None, "class_iou": {}}
        confusion = self._confusion
        return {
            "scored_frames": self._frames,
            "pixel_accuracy": float(confusion.trace() / confusion.sum()),
            "miou": self._miou_sum / self._frames,
            "class_iou": self._by_class(_iou(confusion)),
            "class_precision": self._by_class(_share(confusion.diagonal(), confusion.sum(axis=0))),
            "absent_classes": ABSENT_CLASSES,
        }

    def _by_class(self, shares: NDArray[np.float64]) -> dict[str, float | None]:
        named = zip(self._classes, shares.tolist(), strict=True)
        return {name: None if np.isnan(share) else share for name, share in named}


def _iou(confusion: NDArray[np.int64]) -> NDArray[np.float64]:
    both = confusion.diagonal()
    return _share(both, confusion.sum(axis=0) + confusion.sum(axis=1) - both)


def _share(part: NDArray[np.int64], whole: NDArray[np.int64]) -> NDArray[np.float64]:
    return np.divide(part, whole, out=np.full(len(part), np.nan), where=whole > 0)

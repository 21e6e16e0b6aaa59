"""Instances followed through a sliding window of frames.

A track is every instance that a chain of links joins within the window. Objects that merge or split
therefore share a track, whose mask does not jump, until that moment has left the window.
"""

from collections import deque
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from pipeline_lib.sensing.instances import Indices, Instances, find_instances

JUMP_REACH = 4.0  # in square roots of the instance's area
JUMP_AREA_RATIO = 2.0


@dataclass(frozen=True)
class Tracks:
    """A window's tracks. Number 0 is the background."""

    of_instances: list[Indices]  # per frame, each instance's track
    areas_px: NDArray[np.float64]  # shape (frames, tracks)
    at_changed: Indices  # tracks of the only pixels that differ between frames, shape (frames, pixels)
    classes_at_changed: NDArray[np.uint8]


@dataclass(frozen=True)
class Step:
    """From one frame to the next."""

    links: Indices  # instances of the earlier and the later frame, shape (2, links)
    changed_pixels: Indices  # in class, or by joining or leaving a speck
    classes_before: NDArray[np.uint8]  # of those pixels
    labels_before: Indices


class Window:
    """The latest consecutive frames, at most `length` of them."""

    def __init__(self, length: int, shape: tuple[int, ...], speck_ratio: float) -> None:
        self.frames: deque[Instances] = deque(maxlen=length)
        self.shape = shape
        self._speck_ratio = speck_ratio
        self._steps: deque[Step] = deque(maxlen=length - 1)
        self._classes = np.empty(np.prod(shape), dtype=np.uint8)  # of the latest frame, row after row
        self._labels: Indices = np.empty(0, dtype=np.uint8)
        self._columns = np.empty(
            np.prod(shape), dtype=np.int32
        )  # scratch: each pixel's place in `at_changed`

    def push(self, class_map: NDArray[np.uint8]) -> None:
        instances = find_instances(class_map, self._speck_ratio)
        classes, labels = class_map.ravel(), instances.labels()
        if self.frames:
            differs = (labels > 0) ^ (self._labels > 0)
            differs |= classes != self._classes
            changed = np.flatnonzero(differs)
            links = link_instances(self.frames[-1], self._labels, instances, labels)
            self._steps.append(Step(links, changed, self._classes.take(changed), self._labels.take(changed)))
        self.frames.append(instances)
        self._classes[:], self._labels = classes, labels  # a copy, since a camera loop may reuse its buffer

    def tracks(self) -> Tracks:
        sizes = [len(frame) for frame in self.frames]
        offsets = np.cumsum([0, *sizes])
        links = [step.links for step in self._steps]
        shifts = np.repeat([offsets[:-2], offsets[1:-1]], [pairs.shape[1] for pairs in links], axis=1)
        edges = np.concatenate([np.empty((2, 0), dtype=int), *links], axis=1) + shifts
        graph = coo_array((np.ones(edges.shape[1]), tuple(edges)), shape=(offsets[-1],) * 2)
        count, track = connected_components(graph.tocsr(), directed=False)  # node 0 gets number 0

        cell = np.repeat(np.arange(len(sizes)) * count, sizes) + track
        areas = np.concatenate([frame.areas_px for frame in self.frames])
        areas_px = np.bincount(cell, areas, len(sizes) * count).reshape(len(sizes), count)
        track = track.astype(np.min_scalar_type(count))
        of_instances = [track[start:stop] for start, stop in pairwise(offsets.tolist())]
        return Tracks(of_instances, areas_px, *self._histories(of_instances))

    def _histories(self, of_instances: list[Indices]) -> tuple[Indices, NDArray[np.uint8]]:
        """The tracks and classes of the changed pixels, by undoing each step from the latest frame."""
        ever_changed = np.zeros(len(self._classes), dtype=bool)
        for step in self._steps:
            ever_changed[step.changed_pixels] = True
        pixels = np.flatnonzero(ever_changed)
        self._columns[pixels] = np.arange(len(pixels), dtype=np.int32)
        tracks = np.empty((len(self.frames), len(pixels)), dtype=of_instances[-1].dtype)
        classes = np.empty(tracks.shape, dtype=np.uint8)
        tracks[-1], classes[-1] = of_instances[-1].take(self._labels.take(pixels)), self._classes.take(pixels)
        for row, step in reversed(list(enumerate(self._steps))):
            columns = self._columns.take(step.changed_pixels).astype(np.intp)
            tracks[row], classes[row] = tracks[row + 1], classes[row + 1]
            tracks[row][columns] = of_instances[row].take(step.labels_before)
            classes[row][columns] = step.classes_before
        return tracks, classes


def link_instances(before: Instances, labels_before: Indices, now: Instances, labels_now: Indices) -> Indices:
    """Pairs of instances of one class, the backgrounds too, that overlap or between which one jumped."""
    # Two runs overlap exactly when one starts inside the other.
    old = np.concatenate([[0], before.run_labels, labels_before.take(now.run_starts)])
    new = np.concatenate([[0], labels_now.take(before.run_starts), now.run_labels])
    pairs = np.sort(old * len(now) + new)
    old, new = np.divmod(pairs[np.diff(pairs, prepend=-1) > 0], len(now))
    overlaps = np.array([old, new])[:, before.classes[old] == now.classes[new]]
    vanished = np.flatnonzero(np.bincount(overlaps[0], minlength=len(before)) == 0)
    appeared = np.flatnonzero(np.bincount(overlaps[1], minlength=len(now)) == 0)
    if not (len(vanished) and len(appeared)):
        return overlaps
    return np.concatenate([overlaps, _jumps(before, vanished, now, appeared)], axis=1)


def _jumps(before: Instances, vanished: Indices, now: Instances, appeared: Indices) -> Indices:
    """Link what appeared to the nearest thing of its class that vanished, if it is near and of like size."""
    from_px, to_px = before.centres_px[vanished], now.centres_px[appeared]
    apart = 1e6  # a third coordinate that keeps classes from being neighbours
    tree = KDTree(np.column_stack([from_px.real, from_px.imag, apart * before.classes[vanished]]))
    distances_px, nearest = tree.query(
        np.column_stack([to_px.real, to_px.imag, apart * now.classes[appeared]])
    )
    ratios = now.areas_px[appeared] / before.areas_px[vanished[nearest]]
    alike = np.maximum(ratios, 1 / ratios) <= JUMP_AREA_RATIO
    near = distances_px <= JUMP_REACH * np.sqrt(now.areas_px[appeared])
    return np.array([vanished[nearest], appeared])[:, alike & near]

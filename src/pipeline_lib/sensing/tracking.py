"""Instances followed through a sliding window of frames.

A track is every instance that a chain of links joins within the window. Objects that merge or split
therefore share a track, whose mask does not jump, until that moment has left the window.
"""

from collections import deque
from dataclasses import dataclass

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
    changed_pixels: Indices  # the only pixels whose class or track differs between frames
    at_changed: Indices  # their tracks, shape (frames, changed pixels)


@dataclass(frozen=True)
class TrackedFrame:
    number: int
    classes: NDArray[np.uint8]  # row after row
    instances: Instances
    links: Indices  # instances of the frame before and of this one, shape (2, links)


class Window:
    """The latest consecutive frames, at most `length` of them."""

    def __init__(self, length: int, shape: tuple[int, ...], speck_ratio: float) -> None:
        self.frames: deque[TrackedFrame] = deque(maxlen=length)
        self.shape = shape
        self._length = length
        self._speck_ratio = speck_ratio
        self._change_lifetimes = np.zeros(np.prod(shape), dtype=np.uint8)  # frames until it leaves the window

    def push(self, number: int, class_map: NDArray[np.uint8]) -> None:
        classes = class_map.flatten()  # a copy, since a camera loop may reuse its buffer
        instances = find_instances(class_map, self._speck_ratio)
        links: Indices = np.empty((2, 0), dtype=int)
        if self.frames:
            before = self.frames[-1]
            links = link_instances(before.instances, instances)
            changed = (classes != before.classes) | ((instances.labels > 0) != (before.instances.labels > 0))
            self._change_lifetimes -= (self._change_lifetimes > 0).view(np.uint8)
            self._change_lifetimes[np.flatnonzero(changed)] = self._length - 1
        self.frames.append(TrackedFrame(number, classes, instances, links))

    def tracks(self) -> Tracks:
        frames = list(self.frames)
        sizes = [len(frame.instances) for frame in frames]
        offsets = np.cumsum([0, *sizes])
        later_links = [frame.links for frame in frames[1:]]
        shifts = np.repeat([offsets[:-2], offsets[1:-1]], [links.shape[1] for links in later_links], axis=1)
        edges = np.concatenate([np.empty((2, 0), dtype=int), *later_links], axis=1) + shifts
        graph = coo_array((np.ones(edges.shape[1]), tuple(edges)), shape=(offsets[-1],) * 2)
        count, track = connected_components(graph.tocsr(), directed=False)  # node 0 gets number 0

        cell = np.repeat(np.arange(len(frames)) * count, sizes) + track
        areas = np.concatenate([frame.instances.areas_px for frame in frames])
        areas_px = np.bincount(cell, areas, len(frames) * count).reshape(len(frames), count)
        track = track.astype(np.min_scalar_type(count))
        of_instances = [track[start:stop] for start, stop in zip(offsets[:-1], offsets[1:], strict=True)]
        changed = np.flatnonzero(self._change_lifetimes > 0)
        at_changed = [
            tracks.take(frame.instances.labels.take(changed))
            for tracks, frame in zip(of_instances, frames, strict=True)
        ]
        return Tracks(of_instances, areas_px, changed, np.array(at_changed))


def link_instances(before: Instances, now: Instances) -> Indices:
    """Pairs of instances of one class, the backgrounds too, that overlap or between which one jumped."""
    # Two runs overlap exactly when one starts inside the other.
    old = np.concatenate([[0], before.run_labels, before.labels.take(now.run_starts)])
    new = np.concatenate([[0], now.labels.take(before.run_starts), now.run_labels])
    pairs = np.unique((old * len(now) + new)[before.classes.take(old) == now.classes.take(new)])
    overlaps = np.array(np.divmod(pairs, len(now)))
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
    distances_px, nearest = tree.query(np.column_stack([to_px.real, to_px.imag, apart * now.classes[appeared]]))
    ratios = now.areas_px[appeared] / before.areas_px[vanished[nearest]]
    alike = np.maximum(ratios, 1 / ratios) <= JUMP_AREA_RATIO
    near = distances_px <= JUMP_REACH * np.sqrt(now.areas_px[appeared])
    return np.array([vanished[nearest], appeared])[:, alike & near]

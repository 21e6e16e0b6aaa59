"""Algorithms 1 and 2: the 4-connected instances of every class in a map, less the specks.

The graph that is labelled has a node per run of equal pixels in a row, so all classes take one pass.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

Indices = NDArray[np.integer]


@dataclass(frozen=True)
class Instances:
    """One frame's instances. Number 0 is the background, with the specks."""

    run_starts: Indices  # the first pixel of each run, counted row after row
    run_lengths: Indices
    run_labels: Indices
    classes: Indices  # per instance, as are the rest
    areas_px: Indices
    centres_px: NDArray[np.complex128]  # column + j row

    def __len__(self) -> int:
        return len(self.classes)

    def labels(self) -> Indices:
        """Each pixel's instance, row after row."""
        return self.run_labels.repeat(self.run_lengths)

    def mask(self, chosen: NDArray[np.bool_]) -> NDArray[np.bool_]:
        """The pixels, row after row, of the instances for which `chosen` is true."""
        return chosen.take(self.run_labels).repeat(self.run_lengths)


def find_instances(class_map: NDArray[np.uint8], speck_ratio: float) -> Instances:
    width = class_map.shape[1]
    pixels = class_map.ravel()
    begins_run = np.empty(pixels.size, dtype=bool)
    np.not_equal(pixels[1:], pixels[:-1], out=begins_run[1:])
    begins_run[::width] = True
    starts = np.flatnonzero(begins_run)
    lengths = np.diff(starts, append=pixels.size)
    solid = np.flatnonzero(pixels[starts])
    solid_starts, solid_lengths = starts[solid], lengths[solid]

    count, components = _join_runs(pixels, width, solid_starts)
    classes = np.zeros(count, dtype=np.uint8)
    classes[components] = pixels[solid_starts]
    areas_px = np.bincount(components, solid_lengths, count)
    rows, columns = np.divmod(solid_starts, width)
    moments = np.bincount(components, solid_lengths * (columns + (solid_lengths - 1) / 2), count)
    centres_px = (moments + 1j * np.bincount(components, solid_lengths * rows, count)) / areas_px

    kept = refine(classes, areas_px, speck_ratio)
    run_labels = np.zeros(len(starts), dtype=np.min_scalar_type(np.count_nonzero(kept)))
    run_labels[solid] = (np.cumsum(kept) * kept)[components]
    facts: list[NDArray] = [classes, areas_px.astype(int), centres_px]
    per_instance = (np.concatenate([[0], values[kept]]) for values in facts)
    return Instances(starts, lengths, run_labels, *per_instance)


def refine(classes: Indices, areas_px: NDArray[np.number], speck_ratio: float) -> NDArray[np.bool_]:
    """Algorithm 2: drop a class's smallest instance while it is under `speck_ratio` of the others' mean."""
    order = np.lexsort((areas_px, classes))
    sorted_classes, areas = classes[order], areas_px[order]
    first = np.searchsorted(sorted_classes, sorted_classes)
    last = np.searchsorted(sorted_classes, sorted_classes, side="right") - 1
    totals = np.cumsum(areas)
    # A class's largest instance has no larger ones, so it always stops the dropping.
    stops = areas * (last - np.arange(len(areas))) >= speck_ratio * (totals[last] - totals)
    stops_so_far = np.cumsum(stops)
    kept = np.empty(len(areas), dtype=bool)
    kept[order] = stops_so_far > (stops_so_far - stops)[first]
    return kept


def _join_runs(pixels: NDArray[np.uint8], width: int, starts: Indices) -> tuple[int, Indices]:
    """Runs in neighbouring rows touch exactly when one starts straight above or below the other."""
    neighbours = np.empty((len(starts), 2), dtype=np.int32)
    for side, step in enumerate((-width, width)):
        beside = starts + step
        touching = (
            (pixels.take(beside, mode="clip") == pixels[starts]) & (beside >= 0) & (beside < pixels.size)
        )
        neighbours[:, side] = np.searchsorted(starts, np.where(touching, beside, starts), side="right") - 1
    row_starts = np.arange(0, neighbours.size + 1, 2, dtype=np.int32)
    graph = csr_array((np.ones(neighbours.size), neighbours.ravel(), row_starts), shape=(len(starts),) * 2)
    return connected_components(graph, directed=False)

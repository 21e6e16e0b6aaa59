"""Paper 2's semantics: the blockage feature, the global feature and the nodes of the environment graph."""

from collections.abc import Callable

import numpy as np

from pipeline_lib.geometry.boxes import CENTRE, HALF, Floats
from pipeline_lib.semantics.description import Description
from pipeline_lib.semantics.samples import Sample


def describe(sample: Sample, reduce: Callable = np.max) -> Description:
    """The paper reduces the blockage by the maximum, though the minimum marks the worst blocker."""
    matrix, centre_m = environment_matrix(sample), sample.boxes[CENTRE]
    vector = np.append(global_feature(matrix), reduce(blockage(sample)))
    return Description(vector, matrix, centre_m - sample.tx_m, centre_m - sample.rx_m)


def blockage(sample: Sample) -> Floats:
    """The distance from each box's centre to the direct segment, over its width."""
    line_m, offset_m = sample.rx_m - sample.tx_m, sample.boxes[CENTRE] - sample.tx_m
    share = (offset_m @ line_m / (line_m @ line_m)).clip(0, 1)
    return np.linalg.norm(offset_m - share[:, None] * line_m, axis=1) / (2 * sample.boxes[:, 4])


def environment_matrix(sample: Sample) -> Floats:
    """Each antenna's position and three zeros, then each box's centre, length, width and height."""
    ends = np.pad([sample.tx_m, sample.rx_m], ((0, 0), (0, 3)))
    return np.vstack([ends, np.hstack([sample.boxes[CENTRE], 2 * sample.boxes[HALF]])])


def global_feature(matrix: Floats) -> Floats:
    """The rows' first principal axis, signed so that its largest entry is positive."""
    axis = np.linalg.svd(matrix - matrix.mean(axis=0), full_matrices=False)[2][0]
    return axis * np.sign(axis[np.abs(axis).argmax()])

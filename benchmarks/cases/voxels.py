"""Eq. 18 on the default grid, against one call of `scipy.stats.binned_statistic_dd` for all three means.

The points are in memory, spread evenly over the hall and in random order. The voxels must agree to 1 um.
"""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from scipy.stats import binned_statistic_dd

from benchmarks.measure import Comparison, timed
from pipeline_lib.sensing.voxel_settings import Voxels
from pipeline_lib.sensing.voxels import voxelise

BOUNDS_M = np.array([[0.0, 0, 0], [60, 40, 20]])
GRID = Voxels().grid


def compare(scratch: Path) -> Iterator[Comparison]:
    for count, repeats in ((300_000, 5), (20_000_000, 2)):
        yield _compare(np.random.default_rng(0).uniform(*BOUNDS_M, (count, 3)), repeats)


def _compare(points_m: np.ndarray, repeats: int) -> Comparison:
    baseline_s, theirs = timed(lambda: _scipy(points_m), repeats)
    beamsight_s, ours = timed(lambda: voxelise([points_m], BOUNDS_M, GRID), repeats)
    np.testing.assert_allclose(ours, theirs, rtol=0, atol=1e-6)
    return Comparison(
        "voxels", f"{len(points_m):,} points", "scipy binned_statistic_dd", baseline_s, beamsight_s
    )


def _scipy(points_m: np.ndarray) -> np.ndarray:
    means_m, edges_m, _ = binned_statistic_dd(points_m, list(points_m.T), "mean", GRID, BOUNDS_M.T.tolist())
    centres_m = np.meshgrid(*((edges[:-1] + edges[1:]) / 2 for edges in edges_m), indexing="ij")
    return np.moveaxis(np.nan_to_num(means_m - centres_m), 0, -1)

"""Eq. 18: a scan as a pseudo image, each cell holding the mean offset of its points from its centre."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pipeline_lib.formats.scans import read_scan
from pipeline_lib.formats.text_points import Points
from pipeline_lib.formats.voxel_file import save_voxels
from pipeline_lib.sensing.scan_fit import (
    BOUNDS_MARGIN_M,
    ScanSample,
    check_scan_fits,
    enclosing_box_m,
    sample_points,
)
from pipeline_lib.sensing.voxel_settings import Voxels

BLOCK_POINTS = 2**14  # small enough for every temporary to stay in the processor's cache


def write_voxels(scan_path: Path, bounds_m: ArrayLike | None, settings: Voxels, output: Path) -> None:
    save_voxels(output, *scan_voxels(scan_path, bounds_m, settings))


def scan_voxels(scan_path: Path, bounds_m: ArrayLike | None, settings: Voxels) -> tuple[NDArray, ArrayLike]:
    """The voxels, and their box: `bounds_m` (lowest and highest corner), or the scan's extent."""
    box_m = enclosing_box_m(sample_points(read_scan(scan_path))) if bounds_m is None else bounds_m
    sample = ScanSample()
    voxels = voxelise(sample.collect(read_scan(scan_path)), box_m, settings.grid)
    check_scan_fits(scan_path, sample.points_m, bounds_m)
    return voxels, box_m


def voxelise(
    chunks: Iterable[Points], bounds_m: ArrayLike, grid: tuple[int, int, int]
) -> NDArray[np.float32]:
    """Mean offsets in metres, shape (*grid, 3), zero in empty cells.

    A point within BOUNDS_MARGIN_M of the bounds joins the nearest cell; one farther out is left out.
    """
    low_m, high_m = np.asarray(bounds_m, dtype=float)[:, :, None]
    shape = np.array(grid)[:, None]
    size_m = high_m - low_m
    cells_per_m = np.divide(shape, size_m, out=np.zeros((3, 1)), where=size_m > 0)
    cells = int(shape.prod())
    strides = np.array([grid[1] * grid[2], grid[2], 1.0])
    # Two sums ride in each complex number, which halves the scattered writes.
    sums_xy, sums_z_count = np.zeros((2, cells + 1), dtype=complex)
    for chunk in chunks:
        for start in range(0, len(chunk), BLOCK_POINTS):
            local_m = np.subtract(chunk[start : start + BLOCK_POINTS].T, low_m, order="C")
            outside = ((local_m < -BOUNDS_MARGIN_M) | (local_m > size_m + BOUNDS_MARGIN_M)).any(axis=0)
            index = local_m * cells_per_m
            np.floor(index, out=index)
            for along, count in zip(index, grid, strict=True):
                np.clip(along, 0, count - 1, out=along)
            cell = (strides @ index).astype(np.intp)
            cell[outside] = cells
            pair = np.empty(len(cell), dtype=complex)
            pair.real, pair.imag = local_m[0], local_m[1]
            np.add.at(sums_xy, cell, pair)
            pair.real, pair.imag = local_m[2], 1
            np.add.at(sums_z_count, cell, pair)
    counts = sums_z_count.imag[:cells]
    means_m = np.array([sums_xy.real, sums_xy.imag, sums_z_count.real])[:, :cells] / np.maximum(counts, 1)
    centres_m = (np.indices(grid).reshape(3, -1) + 0.5) * size_m / shape
    return np.where(counts > 0, means_m - centres_m, 0).T.reshape(*grid, 3).astype(np.float32, order="C")

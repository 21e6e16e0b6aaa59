from collections import defaultdict
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pipeline_lib.errors import InputError
from pipeline_lib.formats.scans import write_scan
from pipeline_lib.formats.voxel_file import read_voxels
from pipeline_lib.sensing.scan_fit import SAMPLE_POINTS, check_scan_fits, sample_points
from pipeline_lib.sensing.voxel_settings import Voxels
from pipeline_lib.sensing.voxels import BLOCK_POINTS, voxelise, write_voxels

BOUNDS_M = np.array([[0.0, 0, 0], [60, 40, 20]])
UTM_M = np.array([691_000, 5_334_000, 520])
POSITIONS_M = [[39, 35, 1.6], [30, 35, 1.6], [21, 35, 1.6], [6, 30, 8], [30, 6, 8]]


def hall_points():
    """A floor and four walls, with range noise."""
    random = np.random.default_rng(0)
    points_m = random.uniform(*BOUNDS_M, (8, 1000, 3))
    points_m[:4, :, 2], points_m[4, :, 0], points_m[5, :, 0] = 0, 0, 60
    points_m[6, :, 1], points_m[7, :, 1] = 0, 40
    return random.normal(points_m, 0.02).reshape(-1, 3)


HALL_M = hall_points()
X, Y, Z = HALL_M.T


def plain_voxels(points_m, bounds_m, grid):
    side_m = (bounds_m[1] - bounds_m[0]) / grid
    cells = defaultdict(list)
    for point_m in points_m:
        cell = ((point_m - bounds_m[0]) // side_m).astype(int)
        cells[tuple(cell)].append(point_m - (bounds_m[0] + (cell + 0.5) * side_m))
    voxels = np.zeros((*grid, 3))
    for cell, offsets_m in cells.items():
        voxels[cell] = np.mean(offsets_m, axis=0)
    return voxels


def written(tmp_path, points_m, bounds_m):
    write_scan(tmp_path / "scan.ply", points_m)
    write_voxels(tmp_path / "scan.ply", bounds_m, Voxels(), tmp_path / "voxels.npz")
    return read_voxels(tmp_path / "voxels.npz")


@given(st.integers(0, 1000), st.tuples(*[st.integers(1, 6)] * 3), st.integers(1, 4))
def test_voxels_are_those_of_a_plain_eq_18(seed, grid, chunks):
    random = np.random.default_rng(seed)
    bounds_m = np.sort(random.uniform(-50, 50, (2, 3)), axis=0)
    points_m = random.uniform(*bounds_m, (60, 3))
    voxels = voxelise(np.array_split(points_m, chunks), bounds_m, grid)
    np.testing.assert_allclose(voxels, plain_voxels(points_m, bounds_m, grid), atol=1e-5)


def test_a_chunk_of_several_blocks():
    points_m = np.random.default_rng(0).uniform(*BOUNDS_M, (BLOCK_POINTS + 500, 3))
    expected = plain_voxels(points_m, BOUNDS_M, (5, 4, 3))
    np.testing.assert_allclose(voxelise([points_m], BOUNDS_M, (5, 4, 3)), expected, atol=1e-6)


def test_points_just_outside_join_the_edge_and_farther_ones_are_left_out():
    points_m = np.array([[-0.1, 20, 10], [60, 40, 20], [10, 20, -1], [1e300, 0, 0]])
    voxels = voxelise([points_m], BOUNDS_M, (3, 1, 1))
    np.testing.assert_allclose(voxels[:, 0, 0], [[-10.1, 0, 0], [0, 0, 0], [10, 20, 10]])


@pytest.mark.parametrize("declared", [True, False])
def test_a_georeferenced_site_gives_the_voxels_of_a_local_one(tmp_path, declared):
    local = written(tmp_path, HALL_M, BOUNDS_M if declared else None)
    far = written(tmp_path, HALL_M + UTM_M, BOUNDS_M + UTM_M if declared else None)
    assert (local.shape, local.dtype, local.any()) == ((61, 41, 21, 3), np.float32, True)
    np.testing.assert_allclose(far, local, atol=1e-6)


def test_stray_returns_do_not_stretch_a_grid_without_bounds(tmp_path):
    strays_m = [[900, 20, 5], [30, 20, -300]]
    np.testing.assert_array_equal(
        written(tmp_path, [*HALL_M, *strays_m], None), written(tmp_path, HALL_M, None)
    )


def test_a_flat_scan_needs_no_bounds(tmp_path):
    voxels = written(tmp_path, HALL_M * [1, 1, 0], None)
    assert voxels[..., :2].any() and not voxels[..., 2].any()


@pytest.mark.parametrize(
    ("points_m", "message"),
    [
        (HALL_M * 1000, "in millimetres"),
        (HALL_M * 100, "in centimetres"),
        (HALL_M / 0.3048, "in feet"),
        (HALL_M / 1000, "in kilometres"),
        (np.c_[X, Z, -Y], "y-up"),
        (np.c_[X, Z, -Y] * 100, "in centimetres and y-up"),
        (np.c_[X, Z, Y], "y and z swapped"),
        (np.c_[Y, X, Z], "x and y swapped"),
        (np.c_[X, -Y, Z], "mirrored in y"),
        (HALL_M + UTM_M, r"mostly \(100%\) outside .* origin"),
    ],
)
def test_a_scan_that_misses_the_bounds_is_refused_with_the_likely_cause(tmp_path, points_m, message):
    with pytest.raises(InputError, match=message):
        written(tmp_path, points_m, BOUNDS_M)
    assert not (tmp_path / "voxels.npz").exists()


@pytest.mark.parametrize("points_m", [HALL_M * 1000, HALL_M * 100, np.c_[X, Z, -Y], HALL_M + UTM_M])
def test_without_bounds_the_positions_show_a_mismatch(points_m):
    with pytest.raises(InputError, match="does not match the positions"):
        check_scan_fits(Path("scan.ply"), points_m, None, POSITIONS_M)


@pytest.mark.parametrize(
    "bounds_m", [BOUNDS_M, None, [[-50, -50, -5], [150, 150, 50]], [[-1, -1, -1], [45, 41, 21]]]
)
@pytest.mark.parametrize("points_m", [HALL_M, HALL_M[Z < 3], HALL_M[X < 40]])
def test_partial_scans_and_loose_or_cropping_bounds_pass(points_m, bounds_m):
    assert check_scan_fits(Path("scan.ply"), points_m, bounds_m, POSITIONS_M) is None


def test_the_sample_is_even_and_bounded():
    points = np.arange(1_000_000.0)[:, None].repeat(3, axis=1)
    sample = sample_points(np.array_split(points, 13))[:, 0]
    assert SAMPLE_POINTS <= len(sample) <= 3 * SAMPLE_POINTS
    np.testing.assert_array_equal(sample, points[:: int(sample[1]), 0])


def test_a_cut_voxel_file_is_refused(tmp_path):
    written(tmp_path, HALL_M, BOUNDS_M)
    path = tmp_path / "voxels.npz"
    path.write_bytes(path.read_bytes()[:-100])
    with pytest.raises(InputError, match="not a whole voxel file"):
        read_voxels(path)

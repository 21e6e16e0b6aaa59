import numpy as np
import pytest
from pydantic import ValidationError

from pipeline_lib.formats.scans import read_scan
from pipeline_lib.simulation.scan import scan_points, scan_site
from pipeline_lib.simulation.settings import Scanning
from tests.simulation.scenes import box, scene_of

BOUNDS_M = ((-10, -10, 0), (10, 10, 10.5))  # the one scanner is at (0, 0, 10)
FLOOR = box([(-10, 10), (-10, 10), (-1, 0)], class_name="floor")


def scan(bodies, **settings):
    return scan_points(scene_of(bodies, [(0, 0, 0)]), BOUNDS_M, Scanning(scanners=(1, 1), **settings))


def test_a_table_halfway_up_shades_twice_its_width_of_floor():
    points_m = scan([FLOOR, box([(-1, 1), (-1, 1), (4.99, 5)])], range_noise_m=0)
    on_floor, reach_m = points_m[:, 2] < 1, np.abs(points_m[:, :2]).max(axis=1)
    assert reach_m[on_floor].min() == pytest.approx(2, abs=0.01)
    np.testing.assert_allclose(points_m[~on_floor, 2], 5, atol=1e-4)


def test_noise_lies_along_the_ray():
    exact_m, noisy_m = (scan([FLOOR], range_noise_m=noise_m) - (0, 0, 10) for noise_m in (0, 0.05))
    np.testing.assert_allclose(np.cross(exact_m, noisy_m), 0, atol=1e-9)
    errors_m = np.linalg.norm(noisy_m, axis=1) - np.linalg.norm(exact_m, axis=1)
    assert errors_m.std() == pytest.approx(0.05, rel=0.03)


def test_moving_bodies_and_parked_vehicles_are_left_out():
    spans_m = [(1, 3), (1, 3), (0, 2)]
    others = [box(spans_m, class_name="vehicle"), box(spans_m, shifts_m=[(0, 0, 0)])]
    np.testing.assert_array_equal(scan([FLOOR, *others]), scan([FLOOR]))


def test_the_file_holds_the_points(tmp_path):
    scan_site(scene_of([FLOOR], [(0, 0, 0)]), BOUNDS_M, Scanning(scanners=(1, 1)), tmp_path / "scan.ply")
    np.testing.assert_allclose(
        np.concatenate(list(read_scan(tmp_path / "scan.ply"))), scan([FLOOR]), atol=1e-5
    )


def test_a_scan_too_large_for_memory_is_refused():
    with pytest.raises(ValidationError, match="at most 30,000,000 rays"):
        Scanning(scanners=(20, 20), rays_per_scanner=5_000_000)

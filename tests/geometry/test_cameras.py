import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from pipeline_lib.geometry.cameras import pixel_rays, project
from pipeline_lib.geometry.devices import Calibration

OVERHEAD = Calibration(position_m=(5, 5, 10), size_px=(41, 31), focal_px=(40, 30))


def test_an_unturned_camera_has_x_right_and_y_up():
    pixels = project(OVERHEAD, [(5, 5, 0), (6, 5, 0), (5, 6, 0), (6, 5, 5), (5, 5, 11)])
    np.testing.assert_allclose(pixels, [(20, 15), (24, 15), (20, 12), (28, 15), (np.nan, np.nan)])


def test_a_roll_of_90_degrees_looks_along_y_as_in_blender():
    level = OVERHEAD.model_copy(update={"orientation_deg": (0, 0, 90)})
    np.testing.assert_allclose(project(level, (5, 15, 11)), (20, 12))


def test_radial_distortion_follows_opencv_and_never_folds_back():
    barrel = OVERHEAD.model_copy(update={"distortion": (-0.1,)})
    np.testing.assert_allclose(project(barrel, (10, 5, 0)), (20 + 40 * 0.5 * (1 - 0.1 * 0.25), 15))
    assert np.isnan(project(barrel, (5 + 10 * np.sqrt(10), 5, 0))).all()  # the polynomial gives the centre


@given(st.tuples(*[st.floats(-180, 180)] * 3), st.floats(-0.15, 0.3), st.floats(-0.005, 0.005))
def test_a_pixels_ray_projects_onto_that_pixel(orientation_deg, radial, tangential):
    changes = {
        "orientation_deg": orientation_deg,
        "distortion": (radial, 0, tangential),
        "centre_px": (22, 13),
    }
    camera = OVERHEAD.model_copy(update=changes)
    rays = pixel_rays(camera)
    np.testing.assert_allclose(np.linalg.norm(rays, axis=-1), 1)
    expected = np.dstack(np.meshgrid(range(41), range(31)))
    np.testing.assert_allclose(project(camera, camera.position_m + 7 * rays), expected, atol=1e-4)

import numpy as np
import pytest

from pipeline_lib.errors import InputError
from pipeline_lib.formats.site_description import SiteDescription
from pipeline_lib.geometry.cameras import pixel_rays
from pipeline_lib.geometry.devices import Calibration, Camera
from pipeline_lib.sensing.stitching import Stitcher

BOUNDS_M = ((0, 0, 0), (16, 8, 12))
SIZE = (140, 120)


def camera(name, x_m, **changes):
    lens = {"position_m": (x_m, 4, 10), "size_px": SIZE, "focal_px": (100, 100)} | changes
    return Camera(name=name, calibration=Calibration(**lens))


def floor_tiles(x_m, y_m):
    """A pattern of 2 m tiles with no symmetry, whose values a blend would not keep."""
    return ((x_m // 2 + 3 * (y_m // 2)) % 5 * 50 + 10).astype(np.uint8)


def photograph(camera):
    rays = pixel_rays(camera.calibration)
    points_m = camera.calibration.position_m - rays * camera.calibration.position_m[2] / rays[..., 2:]
    return floor_tiles(points_m[..., 0], points_m[..., 1])


def stitched(images, **description):
    sizes = {name: image.shape[1::-1] for name, image in images.items()}
    return Stitcher(SiteDescription(**description), sizes, "site").stitch(images)


def test_a_grid_is_tiled_by_name_and_one_camera_needs_no_grid():
    tiles = {name: np.full((2, 3, 3), value, np.uint8) for value, name in enumerate("abcd")}
    view = stitched(tiles, camera_grid=[["d", "a"], ["b", "c"]])
    np.testing.assert_array_equal(view[..., 0], np.kron([[3, 0], [1, 2]], np.ones((2, 3))))
    np.testing.assert_array_equal(stitched({"b": tiles["b"]}), tiles["b"])


def test_tiles_are_undistorted():
    ideal, barrel = photograph(camera("a", 8)), camera("a", 8, distortion=(-0.15,))
    view = stitched({"a": photograph(barrel)}, cameras=[barrel], camera_grid=[["a"]])
    assert (photograph(barrel) == ideal).mean() < 0.85 < 0.97 < (view == ideal).mean()


def test_overlapping_turned_and_distorted_cameras_give_the_floor_plan():
    cameras = [
        camera("west", 4, distortion=(-0.1, 0.01)),
        camera("east", 13, orientation_deg=(100, 0, 5), focal_px=(100, 95)),
    ]
    masks = {each.name: photograph(each) for each in cameras}
    view = stitched(masks, cameras=cameras, bounds_m=BOUNDS_M)
    height, width = view.shape
    assert abs(width - 160) <= 4 and abs(height - 80) <= 2
    x_m, y_m = np.meshgrid((np.arange(width) + 0.5) * 16 / width, 8 - (np.arange(height) + 0.5) * 8 / height)
    assert (view == floor_tiles(x_m, y_m)).mean() > 0.96
    assert set(np.unique(view)) == {10, 60, 110, 160, 210}


def test_the_nearer_camera_fills_an_overlap_and_unseen_floor_is_zero():
    images = {name: np.full((120, 140, 3), value, np.uint8) for name, value in (("a", 1), ("b", 2))}
    view = stitched(images, cameras=[camera("a", 2), camera("b", 6)], bounds_m=BOUNDS_M)
    assert view[40, :, 0].tolist() == [1] * 40 + [2] * 90 + [0] * 30


@pytest.mark.parametrize(
    ("description", "message"),
    [
        ({}, "nothing says how"),
        ({"cameras": [camera("a", 2), camera("b", 6)]}, "nothing says how"),
        ({"camera_grid": [["a", "c"]]}, "names a, c"),
        ({"cameras": [camera("a", 2, size_px=(9, 9))]}, r"size_px \[9, 9\]"),
        ({"cameras": [camera("a", 2), camera("b", 99)], "bounds_m": BOUNDS_M}, "b sees none"),
        (
            {"cameras": [camera("a", 2), camera("b", 6, position_m=(6, 4, 0))], "bounds_m": BOUNDS_M},
            "not above",
        ),
    ],
)
def test_descriptions_that_cannot_be_stitched(description, message):
    with pytest.raises(InputError, match=message):
        Stitcher(SiteDescription(**description), {"a": SIZE, "b": SIZE}, "site")


def test_images_that_do_not_fit():
    small, large = np.zeros((2, 2), np.uint8), np.zeros((3, 2), np.uint8)
    with pytest.raises(InputError, match="do not tile"):
        stitched({"a": small, "b": large}, camera_grid=[["a", "b"]])
    stitcher = Stitcher(SiteDescription(camera_grid=[["a", "b"]]), {"a": (2, 2), "b": (2, 2)}, "site")
    with pytest.raises(InputError, match="lacks camera b"):
        stitcher.stitch({"a": small})
    with pytest.raises(InputError, match=r"size is \[2, 3\]"):
        stitcher.stitch({"a": small, "b": large})

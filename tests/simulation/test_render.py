import numpy as np
import pytest

from pipeline_lib.formats.images import read_image
from pipeline_lib.geometry.devices import Calibration
from pipeline_lib.simulation.camera_rig import CameraRig
from pipeline_lib.simulation.lay_out import factory_description, factory_scene
from pipeline_lib.simulation.ray_casting import cast
from pipeline_lib.simulation.render import _colours, render_frames, render_trajectory
from pipeline_lib.simulation.settings import Factory, Rendering
from pipeline_lib.simulation.shading import Shader
from tests.simulation.scenes import box, file_bytes, scene_of

FACTORY = Factory(seed=2, frames=4, camera_px=60)
SITE = factory_description(FACTORY)
LOW_CAMERA = Calibration(
    position_m=(37, 33, 3), orientation_deg=(80, 0, 85), size_px=(90, 50), focal_px=(30, 30)
)


@pytest.mark.parametrize("calibrations", [[camera.calibration for camera in SITE.cameras], [LOW_CAMERA]])
def test_redrawing_only_near_moving_bodies_equals_casting_every_ray(calibrations):
    scene, rig = factory_scene(FACTORY, 0), CameraRig(calibrations)
    bodies = scene.fixed + scene.moving
    shader = Shader(bodies, np.random.default_rng(0))
    drawn = render_frames(scene, rig, np.arange(len(bodies), dtype=np.uint8), np.random.default_rng(0))
    for step, (colours, seen) in enumerate(drawn):
        hits = cast(bodies, rig.rays, step)
        assert (seen >= len(scene.fixed)).any()
        np.testing.assert_array_equal(seen, hits.body)
        np.testing.assert_allclose(colours, _colours(shader, rig.rays, hits, step), atol=1)


def test_a_moving_tile_covers_the_pixels_above_it(tmp_path):
    """At 60 pixels for 20 m, with north up, the first camera sees x from 0 to 20 and y from 40 to 20."""
    floor = box([(0, 60), (0, 40), (-1, 0)], class_name="floor")
    tile = box([(2, 4), (37, 38), (0, 0.01)], shifts_m=[(0, 0, 0), (5, -1, 0)], class_name="vehicle")
    render_trajectory(scene_of([floor, tile], [(0, 0, 0)] * 2), SITE, Rendering(), tmp_path)
    for frame, (row, column) in enumerate([(6, 6), (9, 21)]):
        expected = np.full((60, 60), SITE.mask_values["floor"])
        expected[row : row + 3, column : column + 6] = SITE.mask_values["vehicle"]
        np.testing.assert_array_equal(read_image(tmp_path / f"masks/cam1/{frame:05d}.png")[..., 0], expected)


def test_noise_has_the_set_level_and_differs_between_frames(tmp_path):
    floor = box([(0, 60), (0, 40), (-1, 0)], class_name="floor")
    render_trajectory(scene_of([floor], [(0, 0, 0)] * 2), SITE, Rendering(noise_levels=5), tmp_path)
    first, second = (read_image(tmp_path / f"images/cam2/{frame:05d}.png").astype(float) for frame in (0, 1))
    assert np.std(first - second) == pytest.approx(5 * np.sqrt(2), rel=0.05)
    assert np.std((first + second)[..., 0] / 2) > 1.5 * 5 / np.sqrt(2), "the floor has no texture"


def test_files_do_not_depend_on_threads(tmp_path, monkeypatch):
    for threads in ("1", "3"):
        monkeypatch.setenv("OMP_NUM_THREADS", threads)
        render_trajectory(factory_scene(FACTORY, 0), SITE, Rendering(), tmp_path / threads)
    assert len(file_bytes(tmp_path / "1")) == 4 * 6 * 2
    assert file_bytes(tmp_path / "1") == file_bytes(tmp_path / "3")

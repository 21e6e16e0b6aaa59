"""Boxes from the scan and from class maps, against the simulator's true bodies."""

import numpy as np
import pytest

from pipeline_lib.geometry.boxes import box_between, holds, turned
from pipeline_lib.sensing.object_settings import Objects
from pipeline_lib.sensing.objects import ObjectLocator
from pipeline_lib.sensing.scan_boxes import fit_boxes, thinned
from pipeline_lib.sensing.stitching import Stitcher
from pipeline_lib.simulation.camera_rig import CameraRig
from pipeline_lib.simulation.factory.equipment import CLASSES, Model
from pipeline_lib.simulation.lay_out import factory_description, factory_scene
from pipeline_lib.simulation.ray_casting import cast
from pipeline_lib.simulation.scan import scan_points
from pipeline_lib.simulation.settings import HALL_M, Factory, Scanning


@pytest.mark.parametrize(("seed", "yaw_deg", "origin_m"), [(1000, 0, 0), (1001, 23.4, (5e5, 4e6, 100))])
def test_a_scan_gives_the_hall_and_its_equipment(seed, yaw_deg, origin_m):
    scene = factory_scene(Factory(seed=seed, frames=2), 0)

    def placed(points_m):
        return turned(points_m, np.deg2rad(yaw_deg)) + origin_m

    strays_m = np.random.default_rng(0).uniform(
        [(60, 5, 0), (20, 5, -5)], [(65, 9, 3), (30, 9, 0)], (2000, 2, 3)
    )
    scan_m = placed(
        np.vstack([scan_points(scene, ((0, 0, 0), HALL_M), Scanning()), *strays_m])
    )  # a door, and ghosts
    hall, boxes = fit_boxes(thinned(np.array_split(scan_m, 5)), placed(np.array(HALL_M))[2])
    assert hall.sides.all()
    assert hall.box[:6] == pytest.approx([*placed(np.divide(HALL_M, 2)), *np.divide(HALL_M, 2)], abs=0.02)
    scanned = [body for body in scene.fixed[1:] if body.class_name not in ("vehicle", "arm")]
    corners_m = np.concatenate([body.vertices_m for body in scanned]).reshape(-1, 8, 3)
    truth = np.array([box_between(each.min(axis=0), each.max(axis=0)) for each in corners_m])
    probes_m = np.random.default_rng(0).uniform((9, 9, 0), (51, 31, 7), (20_000, 1, 3))
    true, found = holds(truth, probes_m).any(axis=1), holds(boxes, placed(probes_m)).any(axis=1)
    assert (true & found).sum() / (true | found).sum() > 0.93


def test_a_bare_floor_is_no_hall():
    hall, boxes = fit_boxes(np.random.default_rng(0).uniform(0, (20, 20, 0.02), (5000, 3)))
    assert (hall.sides.sum(), hall.sides[0, 2], len(boxes)) == (1, True, 0)


@pytest.mark.parametrize("tiled", [True, False])
def test_cameras_place_a_tall_vehicle_on_its_footprint_and_follow_it(tiled):
    site = factory_description(Factory(camera_px=160))
    site = site if tiled else site.model_copy(update={"camera_grid": ()})
    cameras = {camera.name: camera.calibration for camera in site.cameras}
    rig, stitcher = (
        CameraRig(list(cameras.values())),
        Stitcher(site, dict.fromkeys(cameras, (160, 160)), "site"),
    )
    locator = ObjectLocator(
        stitcher, site.bounds_m, CLASSES, Objects(tiers=[{"class_name": "vehicle", "height_m": 3}])
    )
    user_m = np.array([45, 30, 1.6])
    for frame in range(12):
        x_m = 13 + 0.05 * frame
        boxes = (((x_m - 2, x_m + 2), (3, 5), (0, 3)), ((44, 46), (29.5, 30.5), (0, 1.3)))
        hits = cast([Model("vehicle", boxes).body("both", np.eye(4), np.random.default_rng(0))], rig.rays)
        classes = rig.images((hits.body >= 0) * np.uint8(CLASSES.index("vehicle")))
        seen = locator.step(frame, stitcher.stitch(dict(zip(cameras, classes, strict=True))), user_m)
    (box,) = seen.boxes  # the user's own vehicle is left out
    assert [*box[:2], *sorted(box[3:5])] == pytest.approx([x_m, 4, 1, 2], abs=0.12)
    assert seen.step_m[0] == pytest.approx([0.05, 0], abs=0.02)

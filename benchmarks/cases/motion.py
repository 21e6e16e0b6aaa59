"""Class maps to dynamic masks by the paper's Ljung-Box test, against `benchmarks.plain_motion`.

The maps are drawn with the simulated factory's numbers of objects: 28 stand still, 4 arms turn and 5 vehicles
drive. A tenth of all outline pixels flicker in each frame. Both sides work in memory, label each frame once
and track by the same rule, and their masks must be equal pixel for pixel.
"""

from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np

from benchmarks.measure import Comparison, timed
from benchmarks.plain_motion import plain_masks
from pipeline_lib.sensing.motion import MotionDetector
from pipeline_lib.sensing.motion_settings import Motion

FRAMES = 100
FLICKER_SHARE = 0.1
HALL_M = (60, 40)
FIXED_SIZES_M = {1: [(1.5, 3)] * 12, 3: [(7, 4)] * 4, 4: [(2.4, 1.5)] * 6, 5: [(1.6, 1.6)] * 6}  # by class
ARM, VEHICLE = 6, 7
SETTINGS = Motion(test="ljung_box")


def compare(scratch: Path) -> Iterator[Comparison]:
    for width_px in (360, 1080):
        yield _compare(list(drawn_maps(width_px)))


def drawn_maps(width_px: int) -> Iterator[np.ndarray]:
    random = np.random.default_rng(0)
    px_per_m = width_px / HALL_M[0]
    spots_m = random.permutation([(x, y) for x in range(4, 60, 7) for y in range(11, 30, 6)]).tolist()
    fixed = [(index, size_m) for index, sizes_m in FIXED_SIZES_M.items() for size_m in sizes_m]
    for frame in range(FRAMES):
        boxes = [(index, spot_m, size_m, 0) for (index, size_m), spot_m in zip(fixed, spots_m, strict=False)]
        boxes += [(ARM, spots_m[-n], (4, 0.8), 0.4 * n * frame) for n in range(1, 5)]
        boxes += [(VEHICLE, (10 * n + frame / 20, 4 + n % 2 * 32), (3.8, 2), 5) for n in range(1, 6)]
        class_map = np.zeros((round(HALL_M[1] * px_per_m), width_px), np.uint8)
        for index, centre_m, size_m, angle_deg in boxes:
            corners_px = cv2.boxPoints((centre_m, size_m, angle_deg)) * px_per_m
            cv2.fillConvexPoly(class_map, corners_px.round().astype(np.int32), index)
        outline = np.flatnonzero(cv2.erode(class_map, None) != class_map)
        class_map.flat[outline[random.random(len(outline)) < FLICKER_SHARE]] = 0
        yield class_map


def _compare(maps: list[np.ndarray]) -> Comparison:
    baseline_s, theirs = timed(lambda: list(plain_masks(maps, SETTINGS)))
    beamsight_s, ours = timed(lambda: _beamsight(maps), repeats=3)
    assert all(mask.any() for mask in ours)
    assert all(np.array_equal(*pair) for pair in zip(ours, theirs, strict=True))
    size = f"{len(maps)} frames of {maps[0].shape[1]}x{maps[0].shape[0]}"
    return Comparison("motion", size, "a full-frame mask per instance, statsmodels", baseline_s, beamsight_s)


def _beamsight(maps: list[np.ndarray]) -> list[np.ndarray]:
    detector = MotionDetector(SETTINGS)
    return [mask for frame, class_map in enumerate(maps) for _, mask in detector.step(frame, class_map)]

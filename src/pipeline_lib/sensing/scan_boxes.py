"""A scan as a rectangular hall and the upright boxes in it."""

import logging
from collections.abc import Iterable, Iterator
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from pipeline_lib.formats.scans import read_scan
from pipeline_lib.formats.text_points import Points
from pipeline_lib.geometry.boxes import CENTRE, HALF, Floats, box_between, holds, to_box, turned
from pipeline_lib.geometry.hall import Hall
from pipeline_lib.sensing.scan_fit import check_scan_fits, sample_points
from pipeline_lib.settings import Vector

SPACING_M = 0.05  # denser scans are thinned to this
PLANE_M = 0.08  # how far from a surface its points may lie
CELL_M = 0.25
LINK_M = 0.4  # points this close are of one object
NEIGHBOURS = 10
FEWEST_POINTS = 12
WALL_SHARE = 0.5  # of a side's length that a wall must cover
STRAY_SHARE = 0.05  # of the points, that may lie beyond a side
LOWEST_CEILING_M = 2.0
SHADOW_M = 1.6  # the widest unseen strip across one surface
OPEN_SHARE = 0.04  # a rectangle is cut in two if the scanners saw past its object in more of it than this
MOST_BOXES = 256  # the largest are kept

log = logging.getLogger(__name__)


def scan_surfaces(scan: Path, bounds_m: tuple[Vector, Vector] | None) -> tuple[Hall, Floats]:
    points_m = thinned(read_scan(scan))
    check_scan_fits(scan, sample_points([points_m]), bounds_m)
    hall, boxes = fit_boxes(points_m, bounds_m[1][2] if bounds_m else None)
    ceiling = "a ceiling" if hall.sides[1, 2] else "no ceiling"
    log.info("the scan gives %d walls, %s and %d boxes", hall.sides[:, :2].sum(), ceiling, len(boxes))
    return hall, boxes


def thinned(chunks: Iterable[Points]) -> Points:
    """One point of each cell of SPACING_M, so that memory follows the surfaces' area and not the scan."""
    kept_m, waiting = np.empty((0, 3)), list[Points]()
    for chunk in chunks:
        waiting.append(chunk)
        if sum(map(len, waiting)) > len(kept_m):
            kept_m, waiting = _one_per_cell(np.concatenate([kept_m, *waiting])), []
    return _one_per_cell(np.concatenate([kept_m, *waiting]))


def fit_boxes(points_m: Points, top_m: float | None = None) -> tuple[Hall, Floats]:
    """The hall and the boxes (boxes, 7). An unscanned ceiling is taken to be at the height `top_m`."""
    yaw_rad = _dominant_yaw_rad(points_m)
    points_m = turned(points_m, -yaw_rad)
    limits_m, sides = _hall_limits(points_m, top_m)
    inside = ((points_m > limits_m[0] + 2 * PLANE_M) | ~sides[0]) & (
        (points_m < limits_m[1] - 2 * PLANE_M) | ~sides[1]
    )
    boxes = _object_boxes(
        points_m[inside.all(axis=1)], points_m[points_m[:, 2] > limits_m[0, 2] - CELL_M], limits_m[0, 2]
    )
    boxes = boxes[np.argsort(-boxes[HALF].sum(axis=1), kind="stable")[:MOST_BOXES]]
    boxes[CENTRE], boxes[:, 6] = turned(boxes[CENTRE], yaw_rad), boxes[:, 6] + yaw_rad
    return Hall(box_between(limits_m[0], limits_m[1], yaw_rad), sides), boxes


def _one_per_cell(points_m: Points) -> Points:
    cells = np.floor((points_m - points_m.min(axis=0)) / SPACING_M).astype(np.int64)
    return points_m[np.sort(np.unique(cells @ [1 << 42, 1 << 21, 1], return_index=True)[1])]


def _dominant_yaw_rad(points_m: Points) -> float:
    """The turn at which the points crowd most onto lines along x and y."""
    sample_m = points_m[:: len(points_m) // 20_000 + 1] - np.median(points_m, axis=0)

    def crowding(yaw_rad: float, width_m: float) -> int:
        bins = np.floor(turned(sample_m, -yaw_rad)[:, :2] / width_m)
        return sum(int((np.unique(along, return_counts=True)[1] ** 2).sum()) for along in bins.T)

    best_rad = 0.0
    for step_deg, steps, width_m in ((1, 45, 0.5), (0.1, 10, 0.1), (0.02, 5, 0.03)):
        tried_rad = best_rad + np.deg2rad(step_deg) * np.arange(-steps, steps + 1)
        best_rad = tried_rad[np.argmax([crowding(yaw_rad, width_m) for yaw_rad in tried_rad])]
    return float(best_rad)


def _hall_limits(points_m: Points, top_m: float | None) -> tuple[Floats, NDArray[np.bool_]]:
    limits_m, sides = np.quantile(points_m, (0.002, 0.998), axis=0), np.zeros((2, 3), bool)
    size_m = limits_m[1] - limits_m[0]
    upright = (points_m[:, 2] > limits_m[0, 2] + 1) & (points_m[:, 2] < limits_m[1, 2] - CELL_M)
    for end, axis in np.ndindex(2, 3):
        found_m = _outermost_plane_m(points_m[upright | (axis == 2)], axis, 1 - 2 * end, size_m)
        if found_m is not None:
            sides[end, axis], limits_m[end, axis] = True, found_m
    sides[:, 2] = True, sides[1, 2] and np.ptp(limits_m[:, 2]) > LOWEST_CEILING_M
    if sides[:, :2].all() and not sides[1, 2]:  # scanners under a ceiling look down
        sides[1, 2], limits_m[1, 2] = True, max(limits_m[1, 2], top_m or -np.inf)
    return limits_m, sides


def _outermost_plane_m(points_m: Points, axis: int, inward: int, size_m: Floats) -> float | None:
    """Where a surface across `axis` covers much of the scan's extent. Doors let some points past it."""
    along, depth_m = [0, 1] if axis == 2 else [1 - axis], inward * points_m[:, axis]
    needed = WALL_SHARE * size_m[along].prod()
    slabs, counts = np.unique(np.floor(depth_m / CELL_M), return_counts=True)
    for slab_m in (slabs[counts > needed / 2] + 0.5) * CELL_M:
        if slab_m > np.quantile(depth_m, STRAY_SHARE) + CELL_M:
            break
        near = np.abs(depth_m - slab_m) < CELL_M
        near = np.abs(depth_m - np.median(depth_m[near])) < CELL_M
        on_plane = np.abs(depth_m - (plane_m := np.median(depth_m[near]))) < PLANE_M
        is_thin = on_plane.sum() > 0.7 * near.sum()
        if is_thin and len(np.unique(np.floor(points_m[on_plane][:, along]), axis=0)) > needed:
            return float(inward * plane_m)
    return None


def _object_boxes(objects_m: Points, scan_m: Points, floor_m: float) -> Floats:
    """A box under each level surface, and then one around each group of points that is left."""
    if len(objects_m) < FEWEST_POINTS:
        return np.empty((0, 7))
    plan = KDTree(scan_m[:, :2])

    def near(box: Floats) -> Points:
        return scan_m[plan.query_ball_point(box[:2], np.hypot(*box[3:5]) + 2 * LINK_M)]

    boxes: list[Floats] = []
    patches_m = _groups(objects_m[_is_level(objects_m)], (SHADOW_M, SHADOW_M, PLANE_M))
    for patch_m in sorted(patches_m, key=lambda patch_m: -np.median(patch_m[:, 2])):
        level_m, around_m = np.median(patch_m[:, 2]), near(_rectangle(patch_m))
        above_m = around_m[:, 2] - level_m
        flush_m = _outside(boxes, around_m[np.abs(above_m) < PLANE_M], PLANE_M)  # not on a taller one's side
        for rough in _rectangles(patch_m, around_m[above_m > -PLANE_M], around_m[above_m < -LINK_M]):
            # A point near an edge has neighbours on the side, so the surface is wider than its patch.
            rim_m = flush_m[_over(rough, flush_m, CELL_M)]
            boxes.append(_hung(_rectangle(rim_m) if len(rim_m) else rough, level_m, near(rough), floor_m))
    for group_m in _groups(_outside(boxes, objects_m, CELL_M), (LINK_M, LINK_M, 2 * LINK_M)):
        around_m = near(_rectangle(group_m))
        for outline in _rectangles(group_m, group_m, around_m[around_m[:, 2] < group_m[:, 2].min()]):
            heights_m = group_m[_over(outline, group_m, PLANE_M), 2]
            boxes.append(_spanning(outline, heights_m.min(), heights_m.max()))
    return np.reshape(boxes, (-1, 7))


def _outside(boxes: list[Floats], points_m: Points, margin_m: float) -> Points:
    for box in boxes:
        points_m = points_m[~holds(box, points_m, margin_m)]
    return points_m


def _is_level(points_m: Points) -> NDArray[np.bool_]:
    nearest = KDTree(points_m).query(points_m, NEIGHBOURS)[1]
    return np.ptp(points_m[nearest, 2], axis=1) < 1.25 * PLANE_M


def _groups(points_m: Points, reach_m: Vector) -> Iterator[Points]:
    # Cells stand for their points, or a dense scan would have hundreds of pairs for each.
    cells, cell = np.unique(np.floor(3 * points_m / reach_m), axis=0, return_inverse=True)
    pairs = KDTree(cells).query_pairs(3, output_type="ndarray")
    group = connected_components(coo_array((np.ones(len(pairs)), pairs.T), shape=(len(cells),) * 2))[1][cell]
    return (points_m[group == one] for one in np.flatnonzero(np.bincount(group) >= FEWEST_POINTS))


def _rectangles(points_m: Points, cover_m: Points, beneath_m: Points) -> Iterator[Floats]:
    """Flat boxes that hold the points. From above, each shows little `beneath_m` that lacks `cover_m`."""
    for box in (_rectangle(points_m), _rectangle(points_m, square=True)):  # an L's smallest is askew
        counts = np.maximum(np.rint(2 * box[3:5] / CELL_M), 1).astype(int)
        spans_m = np.outer(box[3:5] + 1e-6, (-1, 1))
        own_m, *others_m = (to_box(box, each)[:, :2] for each in (points_m, cover_m, beneath_m))
        covered, seen_past = (np.histogramdd(each, counts, spans_m.tolist())[0] > 0 for each in others_m)
        if (is_open := seen_past & ~covered).mean() <= OPEN_SHARE or counts.min() <= 3:
            yield box
            return
    steps = [np.abs(np.diff(is_open.mean(axis=1 - axis))) for axis in (0, 1)]
    axis = int(steps[1].max() > steps[0].max())
    below = own_m[:, axis] < spans_m[axis, 0] + (steps[axis].argmax() + 1) * 2 * box[3 + axis] / counts[axis]
    for half_m in (points_m[below], points_m[~below]):
        if FEWEST_POINTS <= len(half_m) < len(points_m):
            for part_m in _groups(half_m, (SHADOW_M, SHADOW_M, np.inf)):
                yield from _rectangles(part_m, cover_m, beneath_m)
        elif len(half_m) == len(points_m):
            yield box


def _rectangle(points_m: Points, square: bool = False) -> Floats:
    """The smallest flat box around the points, set square to the hall where that is nearly as small."""
    angle_deg = cv2.minAreaRect((points_m - points_m[0])[:, :2].astype(np.float32))[2]
    boxes = []
    for yaw_rad in (0.0, np.deg2rad(angle_deg)):
        local_m = turned(points_m * (1, 1, 0), -yaw_rad)
        boxes.append(box_between(local_m.min(axis=0), local_m.max(axis=0), yaw_rad))
    return boxes[0] if square or boxes[0][3:5].prod() <= (boxes[1][3:5] + PLANE_M / 2).prod() else boxes[1]


def _over(box: Floats, points_m: Points, margin_m: float) -> NDArray[np.bool_]:
    return holds(box, points_m, (margin_m, margin_m, np.inf))


def _hung(outline: Floats, top_m: float, around_m: Points, floor_m: float) -> Floats:
    """From its top down to the floor or, if the scanners saw beneath it, to the end of its sides."""
    depth_m = top_m - around_m[:, 2]
    within = _over(outline, around_m, -1.5 * PLANE_M)
    if (within & (depth_m > 1)).sum() <= 0.1 * (within & (np.abs(depth_m) < PLANE_M)).sum():
        return _spanning(outline, floor_m, top_m)
    sides_m = depth_m[_over(outline, around_m, PLANE_M) & (depth_m > PLANE_M) & (depth_m < 1.5)]
    return _spanning(outline, top_m - (np.quantile(sides_m, 0.9) if len(sides_m) else PLANE_M), top_m)


def _spanning(outline: Floats, bottom_m: float, top_m: float) -> Floats:
    box = outline.copy()
    box[[2, 5]] = (top_m + bottom_m) / 2, (top_m - bottom_m) / 2
    return box

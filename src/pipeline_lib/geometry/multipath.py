"""The paths that a hall and its boxes could give each link, and how clear of the boxes they pass.

Everything is in the hall's axes. Ends have the shape (links, 3), and boxes (links, boxes, 7).
"""

from dataclasses import dataclass, fields
from enum import IntEnum
from typing import Self

import numpy as np
from numpy.typing import NDArray

from pipeline_lib.geometry.boxes import (
    CENTRE,
    HALF,
    Floats,
    edge_points,
    from_box,
    mirror_points,
    separations_m,
    to_box,
)
from pipeline_lib.geometry.hall import Hall, Lattice

TURNS = 3  # the most of any path
OFF_SURFACE_M = 0.6  # a box is not known well enough to rule out a point this near its face or edge
BOUNCE_STRETCH = 2.0  # in choosing among paths, a bounce in the hall counts as this many times the length
TOUCH_M = 0.02
FOOTING_M = 0.3
FAR_M = 2.0  # clearances are capped at this


class Turn(IntEnum):
    NONE = 0
    WALL = 1
    FLOOR = 2
    CEILING = 3
    FACE = 4
    EDGE = 5


TURN_OF_SIDE = np.array([*[Turn.WALL] * 4, Turn.FLOOR, Turn.CEILING, Turn.NONE])


@dataclass(frozen=True)
class Routes:
    """Candidate paths, with the leading axes (links, paths)."""

    points_m: Floats  # (TURNS + 2, 3), from the base station on; the user's position fills the rest
    turns: NDArray[np.integer]  # (TURNS,)
    box: NDArray[np.integer]  # the one that it touches, or -1
    margin_m: Floats  # how far inside that face or edge
    exists: NDArray[np.bool_]

    @classmethod
    def joined(cls, *parts: Self) -> Self:
        return cls(*(np.concatenate([getattr(p, f.name) for p in parts], axis=1) for f in fields(cls)))

    @property
    def legs_m(self) -> Floats:
        return np.diff(self.points_m, axis=2)


@dataclass(frozen=True)
class Encounters:
    """Legs of paths, each with a box that it comes within FAR_M of."""

    link: NDArray[np.intp]
    path: NDArray[np.intp]
    box: NDArray[np.intp]
    clearance_m: Floats  # negative inside the box
    sideways_m: Floats  # as seen from above


def hall_routes(hall: Hall, tx_m: Floats, rx_m: Floats, count: int) -> Routes:
    """The direct path, and then the likeliest that bounce in the hall alone."""
    lattice = hall.lattice(TURNS)
    length_m = np.linalg.norm(hall.images(rx_m[:, None], lattice) - tx_m[:, None], axis=-1)
    chosen = np.argsort(length_m * BOUNCE_STRETCH ** np.abs(lattice).sum(axis=1), axis=1)[:, :count]
    points_m, sides = hall.bounces(tx_m[:, None], rx_m[:, None], lattice[chosen], TURNS)
    everywhere = np.ones(chosen.shape, bool)
    return _routes(tx_m, rx_m, points_m, TURN_OF_SIDE[sides], -1 * everywhere, FAR_M * everywhere, everywhere)


def face_routes(
    hall: Hall, boxes: Floats, tx_m: Floats, rx_m: Floats, count: int, bounces: int = 1
) -> Routes:
    """Reflections in one box, with up to `bounces` in the hall before and after."""
    before, after = _bounces_around(hall, bounces)
    tx_images_m, rx_images_m = hall.images(tx_m[:, None], before), hall.images(rx_m[:, None], after)
    local_m, length_m, margin_m = mirror_points(
        *(
            each.astype(np.float32)
            for each in (boxes[:, None], tx_images_m[:, :, None], rx_images_m[:, :, None])
        )
    )
    stretch = BOUNCE_STRETCH ** (np.abs(before) + np.abs(after)).sum(axis=1)[:, None, None]
    chosen, exists = _cheapest(length_m * stretch, margin_m, count)
    link, image, box, _ = chosen
    point_m = from_box(boxes[link, box], local_m[chosen]).clip(*hall.limits_m)
    points_m, turns = _with_bounces(hall, tx_m, rx_m, point_m[:, :, None], before[image], after[image])
    return _routes(tx_m, rx_m, points_m, turns, box, margin_m[chosen], exists)


def two_face_routes(hall: Hall, boxes: Floats, tx_m: Floats, rx_m: Floats) -> Routes:
    """Of a single link: all reflections in two boxes in a row, with up to one bounce in the hall.

    Such a path's `box` is the first, and it meets the second at a clearance of 0.
    """
    (own,), (before, after) = boxes, _bounces_around(hall, 1)
    tx_images_m, rx_images_m = hall.images(tx_m, before), hall.images(rx_m, after)
    local_m = to_box(own, tx_images_m[:, None])[:, :, None]
    mirrored_m = local_m + 2 * np.eye(3) * (np.sign(local_m) * own[HALF][:, None] - local_m)
    sources_m = from_box(own[:, None], mirrored_m)[..., None, :]
    local_m, length_m, margin_m = mirror_points(own, sources_m, rx_images_m[:, None, None, None])
    image, box, axis, second, _ = found = (np.isfinite(length_m) & (margin_m > 0)).nonzero()
    second_m = from_box(own[second], local_m[found])
    local_m, length_m, margin_m = (
        each[np.arange(len(box)), axis] for each in mirror_points(own[box], tx_images_m[image], second_m)
    )
    kept = np.isfinite(length_m) & (margin_m > 0) & (box != second)
    faces_m = np.stack([from_box(own[box], local_m), second_m], axis=1)[None, kept].clip(*hall.limits_m)
    points_m, turns = _with_bounces(
        hall, tx_m, rx_m, faces_m, before[image[None, kept]], after[image[None, kept]]
    )
    return _routes(tx_m, rx_m, points_m, turns, box[None, kept], margin_m[None, kept], kept[None, kept])


def edge_routes(hall: Hall, boxes: Floats, tx_m: Floats, rx_m: Floats, count: int) -> Routes:
    """The shortest detours over one edge."""
    local_m, length_m, margin_m = edge_points(boxes, tx_m[:, None], rx_m[:, None])
    above_floor = local_m[..., 2] + boxes[..., 2:3] > hall.limits_m[0, 2] + FOOTING_M
    chosen, exists = _cheapest(np.where(above_floor, length_m, np.inf), margin_m, count)
    link, box, _ = chosen
    points_m = from_box(boxes[link, box], local_m[chosen])[:, :, None].repeat(TURNS, axis=2)
    turns = np.broadcast_to([Turn.EDGE, Turn.NONE, Turn.NONE], points_m.shape[:3])
    return _routes(tx_m, rx_m, points_m, turns, box, margin_m[chosen], exists)


def encounters(hall: Hall, routes: Routes, boxes: Floats) -> Encounters:
    """A path does not meet the box that it only touches."""
    links = len(boxes)
    start_m, leg_m = (each.reshape(links, -1, 3) for each in (routes.points_m[:, :, :-1], routes.legs_m))
    real = (routes.exists[..., None] & (np.abs(routes.legs_m).max(axis=-1) > TOUCH_M)).reshape(links, -1)
    link, leg, box = (_may_meet(start_m, leg_m, boxes) & real[..., None]).nonzero()

    # What stands on the floor reaches far below it, or a path that bounces beneath would seem to graze it.
    deep = boxes.copy()
    depth_m = np.where(deep[..., 2] - deep[..., 5] < hall.limits_m[0, 2] + FOOTING_M, 5 * FAR_M, 0)
    deep[..., 2], deep[..., 5] = deep[..., 2] - depth_m, deep[..., 5] + depth_m
    from_m = start_m[link, leg]
    gaps_m = separations_m(deep[link, box], from_m, from_m + leg_m[link, leg])
    clearance_m, path = gaps_m.max(axis=0), leg // (TURNS + 1)
    kept = (clearance_m < FAR_M) & ((routes.box[link, path] != box) | (clearance_m < -TOUCH_M))
    return Encounters(
        link[kept], path[kept], box[kept], clearance_m[kept], gaps_m[[0, 1, 5]].max(axis=0)[kept]
    )


def _bounces_around(hall: Hall, most: int) -> tuple[Lattice, Lattice]:
    """Every way to share up to `most` bounces between the first and the last leg."""
    lattice = hall.lattice(most)
    counts = np.abs(lattice).sum(axis=1)
    before, after = (counts[:, None] + counts <= most).nonzero()
    return lattice[before], lattice[after]


def _with_bounces(
    hall: Hall, tx_m: Floats, rx_m: Floats, faces_m: Floats, before: Lattice, after: Lattice
) -> tuple[Floats, NDArray]:
    """The points and turns of paths by `faces_m` (links, paths, faces, 3), with empty slots among them."""
    slots = TURNS - faces_m.shape[2]
    onward = np.where(before % 2, before, -before)  # the face's image for that of the transmitter
    first_m, first_sides = hall.bounces(tx_m[:, None], faces_m[:, :, 0], onward, slots)
    last_m, last_sides = hall.bounces(faces_m[:, :, -1], rx_m[:, None], after, slots)
    turns = TURN_OF_SIDE[first_sides], np.full(faces_m.shape[:3], Turn.FACE), TURN_OF_SIDE[last_sides]
    return np.concatenate([first_m, faces_m, last_m], axis=2), np.dstack(turns)


def _may_meet(start_m: Floats, leg_m: Floats, boxes: Floats) -> NDArray[np.bool_]:
    """Whether each leg nears the circle around each box and the span of its heights, (links, legs, boxes)."""
    middle_m, length_m = start_m + leg_m / 2, np.hypot(leg_m[..., :1], leg_m[..., 1:2])
    along = np.where(length_m > 0, leg_m * [1, 1, 0] / length_m.clip(min=1e-9), [1, 0, 0])
    across = along[..., [1, 0, 2]] * [-1, 1, 0]
    centre_m, half_m = boxes[CENTRE].mT.astype(np.float32), boxes[HALF].astype(np.float32)[:, None]
    radius_m = np.hypot(half_m[..., 0], half_m[..., 1])
    near = np.ones((*start_m.shape[:2], boxes.shape[1]), bool)
    for axis, leg_reach_m, box_reach_m in (
        (along, length_m / 2, radius_m),
        (across, 0 * length_m, radius_m),
        (np.broadcast_to([0, 0, 1], along.shape), np.abs(leg_m[..., 2:]) / 2, half_m[..., 2]),
    ):
        apart_m = axis.astype(np.float32) @ centre_m - np.vecdot(axis, middle_m)[..., None].astype(np.float32)
        near &= np.abs(apart_m) - leg_reach_m.astype(np.float32) < box_reach_m + FAR_M
    return near


def _cheapest(cost: Floats, margin_m: Floats, count: int) -> tuple[tuple[NDArray[np.intp], ...], NDArray]:
    """Indices (links, count) into `cost`, and whether each is a path. Those off their surface come last."""
    ranked = np.where(margin_m > -OFF_SURFACE_M, cost + 1e4 * (margin_m < 0), np.inf).reshape(len(cost), -1)
    count = min(count, ranked.shape[1])
    best = np.argpartition(ranked, count - 1, axis=1)[:, :count]
    link = np.arange(len(cost))[:, None]
    return (link, *np.unravel_index(best, cost.shape[1:])), np.isfinite(ranked[link, best])


def _routes(tx_m: Floats, rx_m: Floats, points_m: Floats, turns: NDArray, *rest: NDArray) -> Routes:
    order = np.argsort(turns == Turn.NONE, axis=2, kind="stable")[..., :TURNS]
    turns = np.take_along_axis(turns, order, axis=2)
    lines_m = np.empty((*turns.shape[:2], TURNS + 2, 3))
    lines_m[:, :, 0], lines_m[:, :, 1:] = tx_m[:, None], rx_m[:, None, None]
    made = turns != Turn.NONE
    lines_m[:, :, 1:-1][made] = np.take_along_axis(points_m, order[..., None], axis=2)[made]
    return Routes(lines_m, turns, *rest)

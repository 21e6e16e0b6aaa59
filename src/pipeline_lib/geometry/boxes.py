"""Upright boxes, as arrays (..., 7): the centre and the half sizes in metres, and the yaw in radians."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[Any]  # of single or double precision
CENTRE, HALF, YAW = np.s_[..., :3], np.s_[..., 3:6], np.s_[..., 6]
OTHER_AXES = ((1, 2), (2, 0), (0, 1))


def box_between(low_m: ArrayLike, high_m: ArrayLike, yaw_rad: float = 0.0) -> Floats:
    """The box with these opposite corners, given in axes that are turned by `yaw_rad` about the origin."""
    centre_m, half_m = np.add(high_m, low_m) / 2, np.subtract(high_m, low_m) / 2
    return np.concatenate([turned(centre_m, yaw_rad), half_m, [yaw_rad]])


def turned(vectors: Floats, yaw_rad: ArrayLike) -> Floats:
    """Vectors (..., 3) turned anticlockwise about z."""
    cosine, sine, (x, y, z) = np.cos(yaw_rad), np.sin(yaw_rad), np.moveaxis(vectors, -1, 0)
    return np.stack(np.broadcast_arrays(cosine * x - sine * y, sine * x + cosine * y, z), axis=-1)


def to_box(boxes: Floats, points_m: Floats) -> Floats:
    return turned(points_m - boxes[CENTRE], -boxes[YAW])


def from_box(boxes: Floats, local_m: Floats) -> Floats:
    return turned(local_m, boxes[YAW]) + boxes[CENTRE]


def holds(boxes: Floats, points_m: Floats, margin_m: float | tuple | Floats = 0.0) -> NDArray[np.bool_]:
    return np.asarray((np.abs(to_box(boxes, points_m)) <= boxes[HALF] + margin_m).all(axis=-1))


def separations_m(boxes: Floats, start_m: Floats, end_m: Floats) -> Floats:
    """The gaps (6, ...) between a segment and a box: off the faces across x, y, z, and the edges along them.

    The largest is their clearance. If they meet, it is negative: the least shift that would part them.
    """
    first, last = (np.moveaxis(to_box(boxes, end), -1, 0) for end in np.broadcast_arrays(start_m, end_m))
    middle, reach, half = (first + last) / 2, (last - first) / 2, np.moveaxis(boxes[HALF], -1, 0)
    gaps = [np.abs(middle[i]) - np.abs(reach[i]) - half[i] for i in range(3)]
    for i, j in OTHER_AXES:
        aside = np.abs(middle[i] * reach[j] - middle[j] * reach[i])
        gap = aside - half[i] * np.abs(reach[j]) - half[j] * np.abs(reach[i])
        length = np.hypot(reach[i], reach[j])
        gaps.append(np.divide(gap, length, out=np.full_like(gap, -np.inf), where=length > 0))
    return np.array(gaps)


def mirror_points(boxes: Floats, tx_m: Floats, rx_m: Floats) -> tuple[Floats, Floats, Floats]:
    """The reflection in the face across each axis that both ends are in front of.

    Returns:
        The points in the box's axes (..., 3, 3); the paths' lengths (..., 3), infinite where there is no
        such face; and how far inside its face each point lies (..., 3), negative outside.
    """
    tx, rx = (np.moveaxis(to_box(boxes, end_m), -1, 0) for end_m in (tx_m, rx_m))
    half, points, lengths, margins = np.moveaxis(boxes[HALF], -1, 0), [], [], []
    for axis, (i, j) in enumerate(OTHER_AXES):
        side = np.sign(tx[axis])
        tx_off, rx_off = side * tx[axis] - half[axis], side * rx[axis] - half[axis]
        facing = (tx_off > 0) & (rx_off > 0)
        share = tx_off / np.where(facing, tx_off + rx_off, 1)
        step_i, step_j = rx[i] - tx[i], rx[j] - tx[j]
        point = {axis: side * half[axis], i: tx[i] + share * step_i, j: tx[j] + share * step_j}
        points.append(np.broadcast_arrays(*(point[each] for each in range(3))))
        lengths.append(np.where(facing, np.sqrt((tx_off + rx_off) ** 2 + step_i**2 + step_j**2), np.inf))
        margins.append(np.minimum(half[i] - np.abs(point[i]), half[j] - np.abs(point[j])))
    return np.moveaxis(np.array(points), (0, 1), (-2, -1)), np.stack(lengths, -1), np.stack(margins, -1)


def edge_points(boxes: Floats, tx_m: Floats, rx_m: Floats) -> tuple[Floats, Floats, Floats]:
    """As `mirror_points`, for the shortest path over the line of each of the 12 edges."""
    tx, rx = (np.moveaxis(to_box(boxes, end_m), -1, 0) for end_m in (tx_m, rx_m))
    half, points, lengths, margins = np.moveaxis(boxes[HALF], -1, 0), [], [], []
    for axis, (i, j) in enumerate(OTHER_AXES):
        for at_i, at_j in ((a * half[i], b * half[j]) for a in (-1, 1) for b in (-1, 1)):
            tx_off, rx_off = (np.hypot(end[i] - at_i, end[j] - at_j) for end in (tx, rx))
            step = rx[axis] - tx[axis]
            point = {axis: tx[axis] + step * tx_off / np.maximum(tx_off + rx_off, 1e-9), i: at_i, j: at_j}
            points.append(np.broadcast_arrays(*(point[each] for each in range(3))))
            lengths.append(np.hypot(tx_off + rx_off, step))
            margins.append(half[axis] - np.abs(point[axis]))
    return np.moveaxis(np.array(points), (0, 1), (-2, -1)), np.stack(lengths, -1), np.stack(margins, -1)

"""A rectangular hall as mirrors. A path that bounces in it is a straight line to an image of its end."""

from dataclasses import dataclass
from itertools import product

import numpy as np
from numpy.typing import NDArray

from pipeline_lib.geometry.boxes import CENTRE, HALF, YAW, Floats, to_box

Lattice = NDArray[np.integer]  # signed numbers of bounces along x, y and z, shape (..., 3)
BEHIND_SIDE_M = 0.5
OPEN_M = 1e4  # how far away a missing side is taken to be


@dataclass(frozen=True)
class Hall:
    """Its mirrors work in the box's own axes, into which `inside_m` and `own_boxes` convert.

    Attributes:
        box: Around the walls, floor and ceiling.
        sides: Whether there is a surface at the low and the high end of each axis, shape (2, 3).
    """

    box: Floats
    sides: NDArray[np.bool_]

    @classmethod
    def open_around(cls, point_m: Floats) -> "Hall":
        box = np.zeros(7)
        box[CENTRE] = point_m
        return cls(box, np.zeros((2, 3), bool))

    @property
    def limits_m(self) -> Floats:
        return np.where(self.sides, self.box[HALF], OPEN_M) * [[-1], [1]]

    def sides_around(self, tx_m: Floats, rx_m: Floats) -> NDArray[np.bool_]:
        """The sides (..., 2, 3) that both ends are within. A mast above a fence has no ceiling."""
        beyond_m = [
            (to_box(self.box, end_m)[..., None, :] - self.limits_m) * [[-1], [1]] for end_m in (tx_m, rx_m)
        ]
        return self.sides & (np.maximum(*beyond_m) < BEHIND_SIDE_M)

    def inside_m(self, points_m: Floats) -> Floats:
        """An antenna that is declared on a wall, or just behind it, moves in front of it."""
        return to_box(self.box, points_m).clip(*self.limits_m * (1 - 1e-4))

    def own_boxes(self, boxes: Floats) -> Floats:
        own = boxes.copy()
        own[CENTRE], own[YAW] = to_box(self.box, boxes[CENTRE]), boxes[YAW] - self.box[YAW]
        return own

    def lattice(self, most_bounces: int) -> Lattice:
        """Every image that its sides give, from the fewest bounces up. The first is the point itself."""
        steps = np.array(list(product(range(-most_bounces, most_bounces + 1), repeat=3)))
        uses = np.array([steps < 0, steps > 0]) | (np.abs(steps) > 1)
        bounces = np.abs(steps).sum(axis=1)
        possible = (bounces <= most_bounces) & (self.sides[:, None] | ~uses).all(axis=(0, 2))
        return steps[possible][np.argsort(bounces[possible], kind="stable")]

    def images(self, points_m: Floats, lattice: Lattice) -> Floats:
        low_m, high_m = self.limits_m
        return lattice * (high_m - low_m) + np.where(lattice % 2, low_m + high_m - points_m, points_m)

    def bounces(
        self, start_m: Floats, end_m: Floats, lattice: Lattice, slots: int
    ) -> tuple[Floats, NDArray[np.intp]]:
        """The points (..., slots, 3) of a path in order, and their sides: 2 x axis, plus 1 at the high end.

        Slots that are left over hold the end, and the side -1.
        """
        low_m, high_m = self.limits_m
        size_m, line_m = high_m - low_m, self.images(end_m, lattice) - start_m
        turn, steps = np.arange(slots)[:, None], lattice[..., None, :]
        plane_m = np.where(steps > 0, high_m + turn * size_m, low_m - turn * size_m)
        with np.errstate(divide="ignore", invalid="ignore"):
            shares = (plane_m - start_m[..., None, :]) / line_m[..., None, :]
        shares = np.where(turn < np.abs(steps), shares, np.inf)
        sides = np.broadcast_to(2 * np.arange(3) + ((steps > 0) ^ (turn % 2 > 0)), shares.shape)
        flat = (*shares.shape[:-2], 3 * slots)
        order = shares.reshape(flat).argsort(axis=-1)[..., :slots]
        shares, sides = (np.take_along_axis(each.reshape(flat), order, -1) for each in (shares, sides))
        unfolded_m = start_m[..., None, :] + shares.clip(max=1)[..., None] * line_m[..., None, :]
        points_m = high_m - np.abs((unfolded_m - low_m) % (2 * size_m) - size_m)
        return points_m, np.where(np.isfinite(shares), sides, -1)

"""Rectangles on the floor, which keep objects out of each other."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pipeline_lib.errors import InputError
from pipeline_lib.geometry.poses import rotation

GAP_M = 0.3
ATTEMPTS = 2000


@dataclass(frozen=True, eq=False)
class Footprint:
    """Length and width; a centre (..., 2) and heading (...) that are fixed or given per frame."""

    size_m: tuple[float, float]
    centre_m: NDArray[np.float64]
    heading_deg: ArrayLike = 0.0

    def poses(self) -> NDArray[np.float64]:
        """Body-to-site matrices, shape (..., 4, 4)."""
        turns = rotation(np.multiply.outer(self.heading_deg, (1, 0, 0)))
        poses = np.tile(np.eye(4), (*turns.shape[:-2], 1, 1))
        poses[..., :3, :3], poses[..., :2, 3] = turns, self.centre_m
        return poses

    def touches(self, other: "Footprint") -> bool:
        """Whether, in some frame, no side of either rectangle separates them by `GAP_M`."""
        own_axes, other_axes = self.poses()[..., :2, :2], other.poses()[..., :2, :2]
        axes = np.concatenate(np.broadcast_arrays(own_axes, other_axes), axis=-1).mT
        reach_m = (np.abs(axes @ own_axes) @ self.size_m + np.abs(axes @ other_axes) @ other.size_m) / 2
        apart_m = np.abs(axes @ (self.centre_m - other.centre_m)[..., None])[..., 0]
        return bool((apart_m < reach_m + GAP_M).all(axis=-1).any())


def find_room(propose: Callable[[], Footprint], taken: Iterable[Footprint], what: str) -> Footprint:
    """The first proposal that touches nothing in `taken`."""
    for _ in range(ATTEMPTS):
        proposal = propose()
        if not any(proposal.touches(other) for other in taken):
            return proposal
    raise InputError(
        "factory", f"no room for another {what}", "Ask for fewer vehicles or arms, or another seed"
    )

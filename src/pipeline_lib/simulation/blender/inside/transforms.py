"""Blender's object matrices, which may scale, shear and mirror, as rigid poses and angles."""

import numpy as np
from numpy.typing import NDArray

from pipeline_lib.geometry.poses import rotation

Array = NDArray[np.float64]
LEVEL_DECIMALS = 5  # an axis this near the vertical is vertical, so single precision does not set the roll


def rigid_part(matrices: Array) -> Array:
    """The nearest poses without scale, shape (frames, 4, 4). A mirror is taken to be one of local x."""
    linear = matrices[:, :3, :3].copy()
    if np.linalg.det(linear[0]) < 0:
        linear[:, :, 0] *= -1
    left, _, right = np.linalg.svd(linear)
    left[:, :, 2] *= np.linalg.det(left @ right)[:, None]  # an object scaled flat leaves this sign open
    poses = matrices.copy()
    poses[:, :3, :3] = left @ right
    return poses


def orientations_deg(matrices: Array) -> Array:
    """Yaw, pitch and roll, shape (frames, 3), as `rotation` takes them. Yaw runs on past a full turn."""
    turns = rigid_part(matrices)[:, :3, :3]
    x, y, z = turns[:, 2].T.round(LEVEL_DECIMALS) + 0.0
    angles_deg = np.rad2deg(np.column_stack([0 * x, np.arctan2(-x, np.hypot(y, z)), np.arctan2(y, z)]))
    about_z = turns @ rotation(angles_deg).swapaxes(1, 2)
    angles_deg[:, 0] = np.rad2deg(np.unwrap(np.arctan2(about_z[:, 1, 0], about_z[:, 0, 0])))
    return angles_deg


def transformed(matrix: Array, points: Array) -> Array:
    return points @ matrix[:3, :3].T + matrix[:3, 3]

"""Rotations and directions in the site frame: right-handed, metres, +z up."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pipeline_lib.geometry.phasor import phasor


def rotation(orientation_deg: ArrayLike) -> NDArray[np.float64]:
    """Rz(yaw) Ry(pitch) Rx(roll), whose columns are the local axes in the site frame.

    Args:
        orientation_deg: Yaw, pitch and roll, shape (..., 3).

    Returns:
        Matrices of shape (..., 3, 3).
    """
    angles_rad = np.moveaxis(np.deg2rad(np.asarray(orientation_deg, dtype=float)), -1, 0)
    (cy, cp, cr), (sy, sp, sr) = np.cos(angles_rad), np.sin(angles_rad)
    rows = [
        [cy * cp, cy * sp * sr - sy * cr, cy * sp * cr + sy * sr],
        [sy * cp, sy * sp * sr + cy * cr, sy * sp * cr - cy * sr],
        [-sp, cp * sr, cp * cr],
    ]
    return np.moveaxis(np.array(rows), (0, 1), (-2, -1))


def unit_vector(zenith_deg: ArrayLike, azimuth_deg: ArrayLike) -> NDArray[np.float64]:
    """The direction, shape (..., 3), at a zenith angle from +z and an azimuth from +x toward +y."""
    zenith, azimuth = phasor(np.deg2rad(zenith_deg)), phasor(np.deg2rad(azimuth_deg))
    return np.stack([zenith.imag * azimuth.real, zenith.imag * azimuth.imag, zenith.real], axis=-1)


def zenith_azimuth_deg(direction: ArrayLike) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """The inverse of `unit_vector`, for directions of any length."""
    x, y, z = np.moveaxis(np.asarray(direction, dtype=float), -1, 0)
    return np.rad2deg(np.arctan2(np.hypot(x, y), z)), np.rad2deg(np.arctan2(y, x))


def vehicle_rotation(mounting_deg: ArrayLike, heading_deg: ArrayLike) -> NDArray[np.float64]:
    """The rotations, shape (..., 3, 3), of an array mounted on a vehicle, whose heading adds to its yaw."""
    return rotation(np.asarray(mounting_deg) + np.multiply.outer(heading_deg, [1, 0, 0]))

"""Between the site frame and a calibrated camera's pixels, given as (x, y)."""

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from pipeline_lib.geometry.devices import Calibration
from pipeline_lib.geometry.poses import rotation

BLENDER_TO_OPENCV = np.array([1.0, -1.0, -1.0])
DISTORTION_TERMS = 14
CHUNK_POINTS = 16_384  # OpenCV builds a Jacobian of 48 numbers for each point
UNDISTORT_UNTIL = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 100, 1e-6)
FIELD_MARGIN = 1.05


def project(calibration: Calibration, points_m: ArrayLike) -> NDArray[np.float64]:
    """Pixels (..., 2) of site points (..., 3), which may lie outside the image.

    They are NaN behind the camera, and well outside a distorted lens's field of view, where its
    polynomial would fold points back into the image.
    """
    local_m = (np.asarray(points_m, dtype=float) - calibration.position_m) @ _axes(calibration)
    depth_m = np.where(local_m[..., 2:] > 0, local_m[..., 2:], np.nan)
    return _through_lens(calibration, local_m[..., :2] / depth_m)


def pixel_rays(calibration: Calibration) -> NDArray[np.float64]:
    """The site-frame unit vector through each pixel's centre, shape (height, width, 3)."""
    slopes = _slopes(calibration, _pixel_grid(calibration))
    rays = np.dstack([slopes, np.ones(slopes.shape[:2])]) @ _axes(calibration).T
    return rays / np.linalg.norm(rays, axis=-1, keepdims=True)


def distorted_pixels(calibration: Calibration) -> NDArray[np.float64]:
    """Where the lens puts each pixel of the undistorted image, shape (height, width, 2)."""
    slopes = (_pixel_grid(calibration) - _centre_px(calibration)) / calibration.focal_px
    return _through_lens(calibration, slopes)


def in_image(calibration: Calibration, pixels: NDArray[np.float64]) -> NDArray[np.bool_]:
    """Which pixels (..., 2) fall on the sensor."""
    return ((pixels >= -0.5) & (pixels <= np.subtract(calibration.size_px, 0.5))).all(axis=-1)


def _axes(calibration: Calibration) -> NDArray[np.float64]:
    """Columns: right, down and forward in the site frame."""
    return rotation(calibration.orientation_deg) * BLENDER_TO_OPENCV


def _centre_px(calibration: Calibration) -> NDArray[np.float64]:
    return np.asarray(calibration.centre_px or np.subtract(calibration.size_px, 1) / 2, dtype=float)


def _pixel_grid(calibration: Calibration) -> NDArray[np.float64]:
    width, height = calibration.size_px
    return np.dstack(np.meshgrid(np.arange(width, dtype=float), np.arange(height, dtype=float)))


def _lens(calibration: Calibration) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """OpenCV's camera matrix and distortion vector."""
    matrix = np.diag([*calibration.focal_px, 1.0])
    matrix[:2, 2] = _centre_px(calibration)
    return matrix, np.pad(calibration.distortion, (0, DISTORTION_TERMS - len(calibration.distortion)))


def _slopes(calibration: Calibration, pixels: NDArray[np.float64]) -> NDArray[np.float64]:
    """Right and down over forward, of the ray through each pixel."""
    if not any(calibration.distortion):
        return (pixels - _centre_px(calibration)) / calibration.focal_px
    undistort = getattr(cv2, "undistortPointsIter", cv2.undistortPoints)  # OpenCV 5 merged the two
    slopes = undistort(
        pixels.reshape(-1, 1, 2), *_lens(calibration), R=None, P=None, criteria=UNDISTORT_UNTIL
    )
    return np.asarray(slopes, float).reshape(pixels.shape)


def _through_lens(calibration: Calibration, slopes: NDArray[np.float64]) -> NDArray[np.float64]:
    if not any(calibration.distortion):
        return slopes * calibration.focal_px + _centre_px(calibration)
    corners = np.array([[0, 0], [0, 1], [1, 0], [1, 1]]) * calibration.size_px - 0.5
    widest = np.linalg.norm(_slopes(calibration, corners), axis=-1).max()
    flat = slopes.reshape(-1, 2)
    in_field = np.flatnonzero(np.linalg.norm(flat, axis=-1) <= FIELD_MARGIN * widest)
    pixels = np.full(flat.shape, np.nan)
    for start in range(0, len(in_field), CHUNK_POINTS):
        chunk = in_field[start : start + CHUNK_POINTS]
        rays = np.column_stack([flat[chunk], np.ones(len(chunk))])
        pixels[chunk] = cv2.projectPoints(rays, np.zeros(3), np.zeros(3), *_lens(calibration))[0].reshape(
            -1, 2
        )
    return pixels.reshape(slopes.shape)

"""The pixels of fixed cameras as one list of rays, and which of them can see a body."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from pipeline_lib.geometry.cameras import pixel_rays
from pipeline_lib.geometry.devices import Calibration
from pipeline_lib.geometry.poses import rotation

SLOPE_MARGIN = 1e-4  # covers the rounding of single-precision rays


class View:
    """One camera's rays, (height, width, 6), and the range of their slopes in each column and row."""

    def __init__(self, calibration: Calibration) -> None:
        self._position_m = np.array(calibration.position_m)
        self._axes = rotation(calibration.orientation_deg)
        directions = pixel_rays(calibration)
        self.rays = np.dstack(np.broadcast_arrays(self._position_m, directions)).astype(np.float32)
        local = directions @ self._axes
        across, up = (local[..., axis] / -local[..., 2] for axis in (0, 1))
        self._spans = (up.min(axis=1), up.max(axis=1)), (across.min(axis=0), across.max(axis=0))

    def window(self, vertices_m: NDArray[np.float64]) -> tuple[slice, ...]:
        """Rows and columns that hold every ray that can hit a mesh with these vertices."""
        local_m = (vertices_m - self._position_m) @ self._axes
        in_front = local_m[:, 2] < 0
        if not in_front.all():
            return (slice(None if in_front.any() else 0),)
        slopes = local_m[:, 1::-1] / -local_m[:, 2:]
        limits = zip(self._spans, slopes.min(0) - SLOPE_MARGIN, slopes.max(0) + SLOPE_MARGIN, strict=True)
        seen = (((highs >= low) & (lows <= high)).nonzero()[0] for (lows, highs), low, high in limits)
        return tuple(slice(lines[0], lines[-1] + 1) if len(lines) else slice(0) for lines in seen)


class CameraRig:
    def __init__(self, calibrations: Sequence[Calibration]) -> None:
        self._views = [View(calibration) for calibration in calibrations]
        self.rays = np.concatenate([view.rays.reshape(-1, 6) for view in self._views])

    def images(self, values: NDArray) -> list[NDArray]:
        """Per-ray values, as a view for each camera of shape (height, width, ...)."""
        shapes = [view.rays.shape[:2] for view in self._views]
        parts = np.split(values, np.cumsum([height * width for height, width in shapes[:-1]], dtype=int))
        return [part.reshape(shape + part.shape[1:]) for part, shape in zip(parts, shapes, strict=True)]

    def rays_near(self, meshes_m: Sequence[NDArray[np.float64]]) -> NDArray[np.int64]:
        """The indices of the rays that can hit any of these meshes, given by their vertices."""
        near = np.zeros(len(self.rays), bool)
        for view, image in zip(self._views, self.images(near), strict=True):
            for vertices_m in meshes_m:
                image[view.window(vertices_m)] = True
        return near.nonzero()[0]

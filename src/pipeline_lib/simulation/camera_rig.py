"""The pixels of fixed cameras as one list of rays, and which of them can see a body."""

from collections.abc import Iterator, Sequence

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

    def windows(
        self, vertices_m: NDArray[np.float64], starts: NDArray[np.intp]
    ) -> Iterator[tuple[slice, ...]]:
        """Rows and columns that hold every ray that can hit a mesh. Each one's vertices begin at a start."""
        local_m = (vertices_m - self._position_m) @ self._axes
        in_front = local_m[:, 2] < 0
        slopes = local_m[:, 1::-1] / np.where(in_front, -local_m[:, 2], 1)[:, None]
        lows, highs = np.minimum.reduceat(slopes, starts), np.maximum.reduceat(slopes, starts)
        straddles = ~np.logical_and.reduceat(in_front, starts)[:, None]
        rows, columns = (
            straddles | ((most >= low[:, None] - SLOPE_MARGIN) & (least <= high[:, None] + SLOPE_MARGIN))
            for (least, most), low, high in zip(self._spans, lows.T, highs.T, strict=True)
        )
        seen = np.logical_or.reduceat(in_front, starts) & rows.any(axis=1) & columns.any(axis=1)
        for lines in zip(rows[seen], columns[seen], strict=True):
            yield tuple(slice(line.argmax(), len(line) - line[::-1].argmax()) for line in lines)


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
        vertices_m = np.concatenate([np.empty((0, 3)), *meshes_m])
        starts = np.cumsum([0, *map(len, meshes_m)])[:-1]
        for view, image in zip(self._views, self.images(near), strict=True):
            for window in view.windows(vertices_m, starts):
                image[window] = True
        return near.nonzero()[0]

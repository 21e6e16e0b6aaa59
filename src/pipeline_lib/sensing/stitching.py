"""Joins the images of a site's cameras into one view from above."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from pipeline_lib.errors import InputError
from pipeline_lib.formats.images import read_image
from pipeline_lib.formats.site_description import SiteDescription
from pipeline_lib.geometry.cameras import distorted_pixels, in_image, project
from pipeline_lib.geometry.devices import Calibration
from pipeline_lib.geometry.poses import rotation
from pipeline_lib.settings import Vector

MAX_FLOOR_PX = 2048  # the longer side of a projection onto the floor
Size = tuple[int, int]  # width, height
Pixels = NDArray[np.uint8]


@dataclass(frozen=True)
class Patch:
    """The part of the view that one camera fills."""

    area: tuple[slice, slice]
    source_px: NDArray[np.float32] | None = None  # where each pixel is read from; None for a plain copy
    owned: NDArray[np.uint8] | None = None


class Stitcher:
    """Tiles the `camera_grid` or, without one, projects calibrated cameras onto the floor.

    `source` is named in errors about the description.
    """

    def __init__(self, description: SiteDescription, sizes: Mapping[str, Size], source: Path | str) -> None:
        lenses = {camera.name: camera.calibration for camera in description.cameras if camera.calibration}
        for name, size in sizes.items():
            if name in lenses and lenses[name].size_px != size:
                cause = f"camera {name} has size_px {list(lenses[name].size_px)}, but images of {list(size)}"
                raise InputError(source, cause, "Give the calibration of the images as they are saved")
        self._sizes = dict(sizes)
        self._source = source
        self._lenses = {name: lens for name, lens in lenses.items() if name in sizes}
        self._floor_bounds_m: tuple[Vector, Vector] | None = None
        can_project = description.bounds_m and set(sizes) <= set(lenses)
        if description.camera_grid:
            self.shape, self._patches = _tile(description.camera_grid, sizes, lenses, source)
        elif description.bounds_m and can_project:
            in_use = {name: lenses[name] for name in sorted(sizes)}
            self.shape, self._patches = _project_on_floor(in_use, description.bounds_m, source)
            self._floor_bounds_m = description.bounds_m
        elif len(sizes) == 1:
            self.shape, self._patches = _tile((tuple(sizes),), sizes, lenses, source)
        else:
            raise InputError(
                source,
                f"nothing says how cameras {', '.join(sizes)} fit together",
                "Give camera_grid, or bounds_m and a calibration for every camera",
            )

    def read(self, files: Mapping[str, Path], reader: Callable[[Path], Pixels] = read_image) -> Pixels:
        """Stitch one frame's files."""
        return self.stitch({camera: reader(path) for camera, path in files.items()}, files)

    def stitch(self, images: Mapping[str, Pixels], files: Mapping[str, Path] | None = None) -> Pixels:
        """Join RGB images, or class masks, which are never blended. What no camera sees is 0."""
        first = next(iter(images.values()))
        view = np.zeros(self.shape + first.shape[2:], np.uint8)
        interpolation = cv2.INTER_LINEAR if first.ndim == 3 else cv2.INTER_NEAREST
        for camera, patch in self._patches.items():
            image = self._checked(camera, images, files or {})
            if patch.source_px is None or patch.owned is None:
                view[patch.area] = image
            else:
                warped = cv2.remap(
                    image, patch.source_px, None, interpolation, borderMode=cv2.BORDER_REPLICATE
                )
                view[patch.area] = cv2.copyTo(warped, patch.owned, view[patch.area].copy())
        return view

    def locate(self, points_m: NDArray[np.float64]) -> NDArray[np.intp]:
        """The view's pixel, counted row after row, that shows each site point (..., 3); -1 if none does."""
        found = np.full(points_m.shape[:-1], -1)
        for name, patch in self._patches.items():
            if lens := self._lenses.get(name):
                rows, columns = patch.area
                x, y = np.moveaxis(np.rint(self._in_view(lens, points_m, (columns.start, rows.start))), -1, 0)
                seen = (x >= columns.start) & (x < columns.stop) & (y >= rows.start) & (y < rows.stop)
                x, y = x[seen].astype(int), y[seen].astype(int)
                owned = True if patch.owned is None else patch.owned[y - rows.start, x - columns.start] > 0
                found[seen] = np.where(owned, y * self.shape[1] + x, found[seen])
        return found

    def _in_view(self, lens: Calibration, points_m: NDArray[np.float64], corner_px: Size) -> NDArray:
        if not self._floor_bounds_m:
            return project(lens.model_copy(update={"distortion": ()}), points_m) + corner_px
        (west_m, south_m, floor_m), (east_m, north_m, _) = self._floor_bounds_m
        sight_m = points_m - lens.position_m
        stretch = (floor_m - lens.position_m[2]) / np.where(sight_m[..., 2:] < 0, sight_m[..., 2:], np.nan)
        behind_m = (lens.position_m + stretch * sight_m)[..., :2]
        return (behind_m - (west_m, north_m)) / (east_m - west_m, south_m - north_m) * self.shape[::-1] - 0.5

    def _checked(self, camera: str, images: Mapping[str, Pixels], files: Mapping[str, Path]) -> Pixels:
        if camera not in images:
            source = next(iter(files.values()), self._source)
            raise InputError(source, f"this frame lacks camera {camera}", "Add its file, or remove the frame")
        size = images[camera].shape[1::-1]
        if size != self._sizes[camera]:
            raise InputError(
                files.get(camera, self._source),
                f"the size is {list(size)}, but camera {camera}'s first image is {list(self._sizes[camera])}",
                "Save all of a camera's images and masks at one size",
            )
        return images[camera]


def _tile(
    grid: tuple[tuple[str, ...], ...],
    sizes: Mapping[str, Size],
    lenses: Mapping[str, Calibration],
    source: Path | str,
) -> tuple[tuple[int, int], dict[str, Patch]]:
    named = [name for row in grid for name in row]
    if sorted(named) != sorted(sizes):
        cause = f"camera_grid names {', '.join(named)}, but there are images of {', '.join(sizes)}"
        raise InputError(source, cause, "Name each camera once, and give each its images")
    row_widths = {sum(sizes[name][0] for name in row) for row in grid}
    if len(row_widths) > 1 or any(len({sizes[name][1] for name in row}) != 1 for row in grid):
        cause = f"the images do not tile camera_grid: their widths and heights are {dict(sizes)}"
        raise InputError(source, cause, "Give a row's images one height, and all rows one width")
    patches = {}
    top = 0
    for row in grid:
        left = 0
        for name in row:
            width, height = sizes[name]
            area = np.s_[top : top + height, left : left + width]
            lens = lenses.get(name)
            if lens and any(lens.distortion):
                source_px = distorted_pixels(lens)
                patches[name] = _warp(area, source_px, in_image(lens, source_px))
            else:
                patches[name] = Patch(area)
            left += width
        top += height
    return (top, left), patches


def _project_on_floor(
    lenses: Mapping[str, Calibration], bounds_m: tuple[Vector, Vector], source: Path | str
) -> tuple[tuple[int, int], dict[str, Patch]]:
    """+x is right and +y up. Of the cameras that see a point, the most nearly overhead one fills it."""
    floor_m = _floor_points(lenses, bounds_m, source)
    owner = np.full(floor_m.shape[:2], -1)
    least_lean = np.full(owner.shape, np.inf)
    source_px = np.zeros((*owner.shape, 2))
    for index, lens in enumerate(lenses.values()):
        pixels = project(lens, floor_m)
        offset_m = floor_m - lens.position_m
        lean = np.hypot(offset_m[..., 0], offset_m[..., 1]) / -offset_m[..., 2]
        seen = in_image(lens, pixels)
        if not seen.any():
            cause = f"camera {list(lenses)[index]} sees none of the floor within bounds_m"
            raise InputError(source, cause, "Correct its position_m and orientation_deg (0, 0, 0 looks down)")
        better = seen & (lean < least_lean)
        owner[better], least_lean[better], source_px[better] = index, lean[better], pixels[better]
    patches = {}
    for index, name in enumerate(lenses):
        left, top, width, height = cv2.boundingRect((owner == index).astype(np.uint8))
        if width:
            area = np.s_[top : top + height, left : left + width]
            patches[name] = _warp(area, source_px[area], owner[area] == index)
    return (owner.shape[0], owner.shape[1]), patches


def _floor_points(
    lenses: Mapping[str, Calibration], bounds_m: tuple[Vector, Vector], source: Path | str
) -> NDArray[np.float64]:
    """Pixel centres on the floor, as far apart as those of the median camera at its image's centre."""
    (west_m, south_m, floor_m), (east_m, north_m, _) = bounds_m
    spacings_m = []
    for name, lens in lenses.items():
        height_m = lens.position_m[2] - floor_m
        if height_m <= 0:
            cause = f"camera {name} is not above the floor, which is the lowest z of bounds_m"
            raise InputError(source, cause, "Correct its position_m or the bounds")
        downward = max(rotation(lens.orientation_deg)[2, 2], 0.25)  # a level camera's axis meets no floor
        spacings_m.append(height_m / downward / np.mean(lens.focal_px))
    extent_m = np.array([east_m - west_m, north_m - south_m])
    spacing_m = max(np.median(spacings_m), extent_m.max() / MAX_FLOOR_PX)
    width, height = np.maximum(np.rint(extent_m / spacing_m), 1)
    x_m = west_m + (np.arange(width) + 0.5) * extent_m[0] / width
    y_m = north_m - (np.arange(height) + 0.5) * extent_m[1] / height
    return np.dstack(np.broadcast_arrays(x_m, y_m[:, None], floor_m))


def _warp(area: tuple[slice, slice], source_px: NDArray[np.float64], owned: NDArray[np.bool_]) -> Patch:
    return Patch(area, np.nan_to_num(source_px).astype(np.float32), owned.astype(np.uint8))

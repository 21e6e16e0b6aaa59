"""Whether calibrated cameras see the scan, and see its objects where their masks show objects."""

from collections.abc import Iterator, Mapping

import cv2
import numpy as np
from numpy.typing import NDArray

from pipeline_lib.errors import InputError
from pipeline_lib.formats.raw_site import RawSite
from pipeline_lib.geometry.cameras import in_image, project
from pipeline_lib.geometry.devices import Calibration

CELLS = 24  # along each side of an image
MAX_SHIFT_CELLS = 6
MIN_SEEN_POINTS = 20
MIN_COMPARED_CELLS = CELLS * CELLS // 3
MIN_OBJECT_HEIGHT_M = 0.3
GOOD_MATCH = 0.7  # a correlation
CLEAR_LEAD = 0.3

Map = NDArray[np.float64]


def camera_problems(
    site: RawSite, points_m: NDArray[np.float64], masks: Mapping[str, NDArray[np.uint8]]
) -> Iterator[InputError]:
    """`points_m` is a sample of the scan, and `masks` has one class mask for some cameras.

    Moving objects and unlabelled ones keep even a right camera from matching fully. So a camera is wrong
    only if some other reading of the masks matches the scan well, and far better.
    """
    floor_m = np.quantile(points_m[:, 2], 0.05)
    raised = points_m[:, 2] > floor_m + MIN_OBJECT_HEIGHT_M
    shown = {name: _coarse(mask > 0) for name, mask in masks.items()}
    for camera in site.description.cameras:
        if camera.calibration is None:
            continue
        remedy = "Correct its `position_m`, `orientation_deg` and `focal_px`; (0, 0, 0) looks straight down"
        pixels = project(camera.calibration, points_m)
        seen = in_image(camera.calibration, pixels)
        if not seen.any() and len(points_m) > MIN_SEEN_POINTS * CELLS:
            yield InputError(site.folder, f"the camera {camera.name} sees none of the scan", remedy)
        elif camera.name in shown:
            scanned = _raised_share(camera.calibration, pixels[seen], raised[seen])
            matches = {name: _correlation(scanned, view) for name, view in _readings(camera.name, shown)}
            best = max(matches, key=matches.__getitem__)
            if matches[best] >= max(GOOD_MATCH, _correlation(scanned, shown[camera.name]) + CLEAR_LEAD):
                cause = f"the camera {camera.name} disagrees with the scan, which looks like {best}"
                yield InputError(site.folder, cause, remedy)


def _coarse(objects: NDArray[np.bool_]) -> Map:
    return np.asarray(cv2.resize(objects.astype(float), (CELLS, CELLS), interpolation=cv2.INTER_AREA), float)


def _raised_share(calibration: Calibration, pixels: NDArray[np.float64], raised: NDArray[np.bool_]) -> Map:
    """Of each cell's points, the share that is above the floor; NaN if it has none."""
    edges = [np.linspace(-0.5, side - 0.5, CELLS + 1) for side in calibration.size_px[::-1]]
    counts = np.histogram2d(pixels[:, 1], pixels[:, 0], edges)[0]
    above = np.histogram2d(pixels[:, 1], pixels[:, 0], edges, weights=raised)[0]
    return above / np.where(counts > 0, counts, np.nan)


def _readings(camera: str, shown: Mapping[str, Map]) -> Iterator[tuple[str, Map]]:
    """What the camera's mask would be under each common mistake."""
    own = shown[camera]
    yield from ((f"the view of {name}", view) for name, view in shown.items() if name != camera)
    yield from ((f"its view turned by {90 * turns} degrees", np.rot90(own, turns)) for turns in (1, 2, 3))
    yield "its view mirrored", own[:, ::-1]
    yield "its view mirrored top to bottom", own[::-1]
    padded = np.pad(own, MAX_SHIFT_CELLS, constant_values=np.nan)
    for top, left in np.ndindex(2 * MAX_SHIFT_CELLS + 1, 2 * MAX_SHIFT_CELLS + 1):
        right, down = (MAX_SHIFT_CELLS - left) / CELLS, (MAX_SHIFT_CELLS - top) / CELLS
        yield f"its view moved {right:.0%} right and {down:.0%} down", padded[top:, left:][:CELLS, :CELLS]


def _correlation(first: Map, second: Map) -> float:
    """0 where too little is known of both, or one is featureless."""
    known = np.isfinite(first + second)
    if known.sum() < MIN_COMPARED_CELLS or min(first[known].std(), second[known].std()) < 0.1:
        return 0.0
    return float(np.corrcoef(first[known], second[known])[0, 1])

"""Whether calibrated cameras see the scan, and see its objects where their masks show objects."""

from collections.abc import Iterator, Mapping

import cv2
import numpy as np
from numpy.typing import NDArray

from pipeline_lib.errors import InputError
from pipeline_lib.formats.raw_site import RawSite
from pipeline_lib.geometry.cameras import in_image, project

CELLS = 24  # along each side of an image
MAX_SHIFT_CELLS = 12
ZOOMS = 2 ** (np.arange(-8, 25) / 4)  # the largest are for a focal length given in millimetres
MIN_SCAN_POINTS = 500
MIN_COMPARED_CELLS = CELLS * CELLS // 3
MIN_OBJECT_HEIGHT_M = 0.3
GOOD_MATCH = 0.7  # a correlation
CLEAR_LEAD = 0.3
REMEDY = "Correct its `position_m`, `orientation_deg` and `focal_px`; (0, 0, 0) looks straight down"

Map = NDArray[np.float64]  # the share of each cell that objects fill; NaN where unknown


def camera_problems(
    site: RawSite, points_m: NDArray[np.float64], masks: Mapping[str, NDArray[np.uint8]]
) -> Iterator[InputError]:
    """`points_m` is a sample of the scan, and `masks` has one class mask for some cameras.

    Moving objects and unlabelled ones keep even a right camera from matching fully. So a camera is wrong
    only if some common mistake would explain its mask well, and far better.
    """
    raised = points_m[:, 2] > np.quantile(points_m[:, 2], 0.05) + MIN_OBJECT_HEIGHT_M
    shown = {name: _coarse(mask > 0) for name, mask in masks.items()}
    for camera in site.description.cameras:
        if camera.calibration is None or len(points_m) < MIN_SCAN_POINTS:
            continue
        pixels = project(camera.calibration, points_m)
        if not in_image(camera.calibration, pixels).any():
            yield InputError(site.folder, f"the camera {camera.name} sees none of the scan", REMEDY)
        elif camera.name in shown:
            from_centre = (pixels + 0.5) / camera.calibration.size_px - 0.5
            if mistake := _mistake(from_centre, raised, camera.name, shown):
                cause = f"the camera {camera.name} disagrees with the scan, which looks like {mistake}"
                yield InputError(site.folder, cause, REMEDY)


def _mistake(from_centre: NDArray, raised: NDArray, camera: str, shown: Mapping[str, Map]) -> str | None:
    scanned, own = _scanned(from_centre, raised), shown[camera]
    needed = max(GOOD_MATCH, _correlation(scanned, own) + CLEAR_LEAD)
    if needed > 1:
        return None
    rivals = {name: (scanned, view) for name, view in _readings(camera, shown)}
    for zoom in ZOOMS:
        rivals[f"its view with {zoom:.2g} times the focal length"] = _scanned(zoom * from_centre, raised), own
    best = max(rivals, key=lambda name: _correlation(*rivals[name]))
    # A vehicle spoils the correlation, but only a wrong camera leaves the scan's objects on bare floor.
    barer = _bare_share(scanned, own) >= _bare_share(*rivals[best]) + CLEAR_LEAD
    return best if barer and _correlation(*rivals[best]) >= needed else None


def _coarse(objects: NDArray[np.bool_]) -> Map:
    return np.asarray(cv2.resize(objects.astype(float), (CELLS, CELLS), interpolation=cv2.INTER_AREA), float)


def _scanned(from_centre: NDArray[np.float64], raised: NDArray[np.bool_]) -> Map:
    """Of each cell's points, the share that is above the floor. `from_centre` is in image widths."""
    seen = (np.abs(from_centre[:, 0]) < 0.499) & (np.abs(from_centre[:, 1]) < 0.499)
    cell = ((from_centre[seen] + 0.5) * CELLS).astype(int) @ [1, CELLS]
    counts, above = (np.bincount(cell, weights, CELLS * CELLS) for weights in (None, raised[seen]))
    return (above / np.where(counts > 0, counts, np.nan)).reshape(CELLS, CELLS)


def _readings(camera: str, shown: Mapping[str, Map]) -> Iterator[tuple[str, Map]]:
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
    if (cells := np.count_nonzero(known)) < MIN_COMPARED_CELLS:
        return 0.0
    a, b = (values - values.sum() / cells for values in (first[known], second[known]))
    return float(a @ b / np.sqrt(a @ a * (b @ b))) if min(a @ a, b @ b) > 0.01 * cells else 0.0


def _bare_share(scanned: Map, shown: Map) -> float:
    """How much of the scan's objects lies where the mask has none; 1 if the scan shows no object."""
    return 1 - float(np.nansum(np.minimum(scanned, shown)) / max(np.nansum(scanned + 0 * shown), 1e-9))

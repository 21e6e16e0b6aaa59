"""Whether a scan is in the same units, axes and place as the rest of its site."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pipeline_lib.errors import InputError
from pipeline_lib.formats.text_points import Points

SAMPLE_POINTS = 50_000
BOUNDS_MARGIN_M = 0.25  # range noise puts half of a wall that lies on the bounds just outside them
POSITION_MARGIN_M = 5.0
STRAY_SHARE_OF_DIAGONAL = 0.25
MAX_SIZE_RATIO = 50
MIN_POSITION_SPREAD_M = 10.0  # a shorter path says nothing of the site's size

UNITS = {
    "": 1.0,
    "in millimetres": 1e-3,
    "in centimetres": 1e-2,
    "in inches": 0.0254,
    "in feet": 0.3048,
    "in kilometres, or in metres while the rest of the site is in millimetres": 1e3,
    "in metres while the rest of the site is in centimetres": 1e2,
}
AXES = {
    "": [[1, 0, 0], [0, 1, 0], [0, 0, 1]],
    "y-up": [[1, 0, 0], [0, 0, -1], [0, 1, 0]],
    "saved with y and z swapped": [[1, 0, 0], [0, 0, 1], [0, 1, 0]],
    "saved with x and y swapped": [[0, 1, 0], [1, 0, 0], [0, 0, 1]],
    "mirrored in y": [[1, 0, 0], [0, -1, 0], [0, 0, 1]],
    "z-down": [[1, 0, 0], [0, -1, 0], [0, 0, -1]],
}
REMEDY = "Give the scan, the positions and bounds_m in metres, with z up and one origin"


class ScanSample:
    """Evenly spaced points of a scan, from SAMPLE_POINTS to three times as many if it has them."""

    def __init__(self) -> None:
        self.points_m: Points = np.empty((0, 3))
        self._stride = 1
        self._seen = 0

    def collect(self, chunks: Iterable[Points]) -> Iterator[Points]:
        """Pass `chunks` on, sampling them on the way."""
        for chunk in chunks:
            self.points_m = np.concatenate([self.points_m, chunk[-self._seen % self._stride :: self._stride]])
            self._seen += len(chunk)
            while len(self.points_m) > 3 * SAMPLE_POINTS:  # scanners' rings come in powers of two
                self.points_m, self._stride = self.points_m[::3], self._stride * 3
            yield chunk


def sample_points(chunks: Iterable[Points]) -> Points:
    sample = ScanSample()
    for _ in sample.collect(chunks):
        pass
    return sample.points_m


def enclosing_box_m(sample_m: Points) -> Points:
    """The lowest and highest corner of a scan, less stray returns far outside it."""
    bulk_m = _bulk_m(sample_m)
    near_m = sample_m[_inside(sample_m, bulk_m, STRAY_SHARE_OF_DIAGONAL * _diagonal_m(bulk_m))]
    return np.array([near_m.min(axis=0), near_m.max(axis=0)])


def check_scan_fits(
    source: Path, sample_m: Points, bounds_m: ArrayLike | None, positions_m: ArrayLike | None = None
) -> None:
    """Raise an InputError that names the likely cause if the scan is not where the site is.

    Args:
        source: The scan's path, for the message.
        sample_m: `sample_points(read_scan(source))`.
        bounds_m: The site's lowest and highest corner, if it declares them.
        positions_m: Known places in the site (the user, base stations, cameras), shape (places, 3).
    """
    extent_m = _bulk_m(sample_m)
    if bounds_m is not None:
        _check_bounds(source, sample_m, extent_m, np.asarray(bounds_m, dtype=float))
    if positions_m is not None and np.size(positions_m):
        _check_positions(source, extent_m, np.asarray(positions_m, dtype=float), bounds_m is not None)


def _check_bounds(source: Path, sample_m: Points, extent_m: Points, bounds_m: Points) -> None:
    outside = 1 - _inside(sample_m, bounds_m, BOUNDS_MARGIN_M).mean()
    fits = {reading: _overlap(box_m, bounds_m) for reading, box_m in _readings(extent_m)}
    best = max(fits, key=fits.__getitem__)
    better_reading = fits[best] > max(0.25, 1.5 * fits[""])
    if outside > 0.5:
        fault = f"the scan is mostly ({outside:.0%}) outside the site's bounds"
    elif (better_reading and outside > 0.1) or _diagonal_m(bounds_m) > MAX_SIZE_RATIO * _diagonal_m(extent_m):
        fault = "the scan does not match the site's bounds"
    else:
        return
    cause = f"{fault}: it spans {_span(extent_m)}, and the bounds {_span(bounds_m)}"
    raise InputError(source, f"{cause}. {_guess(best if better_reading else '')}", REMEDY)


def _check_positions(source: Path, extent_m: Points, positions_m: Points, size_is_checked: bool) -> None:
    spread_m = np.array([positions_m.min(axis=0), positions_m.max(axis=0)])
    size_shows = not size_is_checked and _diagonal_m(spread_m) >= MIN_POSITION_SPREAD_M

    def holds_positions(box_m: Points) -> bool:
        vast = size_shows and _diagonal_m(box_m) > MAX_SIZE_RATIO * _diagonal_m(spread_m)
        return not vast and float(_inside(positions_m, box_m, POSITION_MARGIN_M).mean()) >= 0.5

    if holds_positions(extent_m):
        return
    fits = {name: _overlap(box_m, spread_m) for name, box_m in _readings(extent_m) if holds_positions(box_m)}
    best = max(fits, key=fits.__getitem__, default="")
    cause = f"the scan spans {_span(extent_m)}, which does not match the positions, {_span(spread_m)}"
    raise InputError(source, f"{cause}. {_guess(best)}", REMEDY)


def _readings(extent_m: Points) -> Iterator[tuple[str, Points]]:
    """The scan's box under each common mix-up, starting with none, whose name is empty."""
    for axes, turn in AXES.items():
        for unit, scale in UNITS.items():
            yield " and ".join(filter(None, [unit, axes])), np.sort(scale * extent_m @ np.transpose(turn), 0)


def _guess(reading: str) -> str:
    return f"It seems to be {reading}" if reading else "Its units, axes or origin differ"


def _bulk_m(sample_m: Points) -> Points:
    """The box that holds 99% of the points along each axis."""
    return np.array(
        [np.quantile(sample_m, 0.005, 0, method="lower"), np.quantile(sample_m, 0.995, 0, method="higher")]
    )


def _inside(points_m: Points, box_m: Points, margin_m: float) -> NDArray[np.bool_]:
    return np.all((points_m >= box_m[0] - margin_m) & (points_m <= box_m[1] + margin_m), axis=1)


def _overlap(first_m: Points, second_m: Points) -> float:
    """The volume that two boxes share over the volume of the box round both, flat sides padded."""
    shared_m = np.minimum(first_m[1], second_m[1]) - np.maximum(first_m[0], second_m[0])
    both_m = np.maximum(first_m[1], second_m[1]) - np.minimum(first_m[0], second_m[0])
    return float(np.prod(np.maximum(shared_m + BOUNDS_MARGIN_M, 0) / (both_m + BOUNDS_MARGIN_M)))


def _diagonal_m(box_m: Points) -> float:
    return float(np.linalg.norm(box_m[1] - box_m[0]))


def _span(box_m: Points) -> str:
    return ", ".join(f"{axis} {low:.1f} to {high:.1f}" for axis, low, high in zip("xyz", *box_m, strict=True))

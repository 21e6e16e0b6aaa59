"""A DeepSense 6G scenario as a track and sweeps, in metres east and north of its base station."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from pipeline_lib.errors import InputError
from pipeline_lib.formats.csv_text import read_lines
from pipeline_lib.formats.deepsense_files import MATLAB_NAMES, Arrays, Download, scenario_files
from pipeline_lib.formats.positions import east_north_m
from pipeline_lib.formats.site_description import DeepSense, Origin
from pipeline_lib.formats.sweeps import Sweeps, beam_count_mismatch, ranked_sweeps
from pipeline_lib.formats.track_table import Track
from pipeline_lib.progress import progress

MAX_ARRAY_BYTES = 1_000_000_000
# East and north. The .mat pair marks no drive-bys, but each starts in the other lane of a road that runs
# north, or at its far end. The GPS jumps up to 11 m along the road within one.
MAX_STEP_M = (4.0, 20.0)
MAX_STATION_DRIFT_M = 10.0
FETCH_AGAIN = "Download the scenario again"

Quantities = dict[str, NDArray[np.float64]]


@dataclass(frozen=True)
class Scenario:
    """Frames are the scenario's rows, from 1. z is 0 for the vehicle and the base station alike."""

    source: Path
    track: Track
    powers: NDArray[np.float64]  # linear, (frames, beams) in frame order

    def sweeps(self, beams: tuple[int, int]) -> Sweeps:
        rows, count = self.powers.shape
        if (count, 1) != beams:
            cause, remedy = beam_count_mismatch(count, beams)
            raise InputError(self.source, cause, f"{remedy}, such as the shapes [{count}, 1] and [1, 1]")
        return ranked_sweeps(np.arange(1, rows + 1), np.zeros(rows, np.int64), self.powers)


def read_scenario(folder: Path, choice: DeepSense) -> Scenario:
    files = scenario_files(folder, choice)
    quantities = _downloaded(files) if isinstance(files, Download) else _stored(files)
    _check_shapes(folder, quantities)
    if "station" in quantities:
        level_m = _relative_m(folder, quantities["vehicle"], quantities["station"])
        drives = quantities["drive"][:, 0].astype(np.int64)
    else:
        level_m = quantities["vehicle"]
        steps_m = np.abs(np.diff(level_m, axis=0, prepend=level_m[:1]))
        drives = 1 + np.cumsum((steps_m > MAX_STEP_M).any(axis=1))
    order = np.argsort(drives, kind="stable")
    track = Track(drives[order], order + 1, np.pad(level_m[order], ((0, 0), (0, 1))))
    return Scenario(files.paths()[0], track, quantities["powers"][:, choice.first_beam :: choice.beam_step])


def _downloaded(files: Download) -> Quantities:
    read = cache(_sample)  # every row leads to the same file for the base station
    quantities = {"drive": np.array(files.drives, float)[:, None]}
    for quantity, paths in files.samples.items():
        samples = [read(path) for path in progress(paths, f"{quantity} files")]
        for path, sample in zip(paths, samples, strict=True):
            if len(sample) != len(samples[0]):
                cause = f"has {len(sample)} numbers where {paths[0].name} has {len(samples[0])}"
                raise InputError(path, cause, FETCH_AGAIN)
        quantities[quantity] = np.array(samples)
    return quantities


def _sample(path: Path) -> NDArray[np.float64]:
    try:
        return np.array("".join(read_lines(path)).replace(",", " ").split(), float)
    except ValueError:
        raise InputError(path, "holds something other than numbers", FETCH_AGAIN) from None


def _stored(files: Arrays) -> Quantities:
    return {quantity: _array(path, quantity) for quantity, path in files.files.items()}


def _array(path: Path, quantity: str) -> NDArray[np.float64]:
    if path.stat().st_size > MAX_ARRAY_BYTES:
        raise InputError(path, f"is over the limit of {MAX_ARRAY_BYTES:,} bytes", FETCH_AGAIN)
    try:
        if path.suffix == ".mat":
            from scipy.io import loadmat  # slow to import

            return np.asarray(loadmat(path)[MATLAB_NAMES[quantity]], float)
        array = np.array(np.load(path, mmap_mode="r", allow_pickle=False), float)
        rows = array.reshape(len(array), -1)
    except Exception as error:  # a damaged .mat file raises a dozen different types
        raise InputError(path, "is cut off, or is not the expected array of numbers", FETCH_AGAIN) from error
    return rows[:, ::-1] if quantity == "powers" else rows  # the arrays reverse DeepSense's beam order


def _check_shapes(folder: Path, quantities: Quantities) -> None:
    rows = len(quantities["powers"])
    for quantity, values in quantities.items():
        columns = {"powers": values.shape[-1], "drive": 1}.get(quantity, 2)
        if values.shape != (rows, columns) or not values.size:
            cause = f"the scenario's {quantity} data have the shape {values.shape}, not {(rows, columns)}"
            raise InputError(folder, cause, FETCH_AGAIN)
        wrong = np.isinf(values) | (values < 0) if quantity == "powers" else ~np.isfinite(values)
        if wrong.any():
            cause = (
                f"the scenario's {quantity} data hold {values[wrong][0]} in row {wrong.any(1).argmax() + 1}"
            )
            raise InputError(folder, cause, "Remove that sample")


def _relative_m(folder: Path, vehicle_deg: NDArray, station_deg: NDArray) -> NDArray[np.float64]:
    if (np.abs(station_deg) > (90, 180)).any():
        raise InputError(folder, "the base station's location is not a latitude and a longitude", FETCH_AGAIN)
    latitude_deg, longitude_deg = np.median(station_deg, axis=0)
    origin = Origin(latitude_deg=latitude_deg, longitude_deg=longitude_deg)
    if not (np.abs(east_north_m(station_deg, origin)) <= MAX_STATION_DRIFT_M).all():
        raise InputError(folder, "unit 1 moves in this scenario", "Use one with a fixed base station")
    level_m = east_north_m(vehicle_deg, origin)
    if (far := np.isnan(level_m[:, 0])).any():
        cause = f"in row {far.argmax() + 1} the vehicle is nowhere near the base station"
        raise InputError(folder, cause, "Remove that sample")
    return level_m

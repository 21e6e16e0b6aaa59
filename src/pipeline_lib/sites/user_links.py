"""Which links of an export lead to the user, and from which base station."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from pipeline_lib.errors import InputError
from pipeline_lib.formats.raw_site import RawTrajectory
from pipeline_lib.formats.reporting import Report, refuse
from pipeline_lib.formats.track_table import frame_keys
from pipeline_lib.geometry.devices import BaseStation
from pipeline_lib.sites.wording import spans


@dataclass(frozen=True)
class UserLinks:
    """The arrays have a row per chosen link. Positions are NaN where the export has none."""

    rx_sets: list[int]
    stations: tuple[BaseStation, ...]  # those declared, or else those of the export
    station: NDArray[np.int64]  # its place in `stations`
    track: NDArray[np.int64]
    frame: NDArray[np.int64]
    paths: NDArray[np.int64]  # how many
    tx_m: NDArray[np.float64]
    rx_m: NDArray[np.float64]


def user_links(trajectory: RawTrajectory, links: pa.Table, report: Report = refuse) -> UserLinks:
    chosen = _choose(trajectory, links)
    frame, tx_set, tx, rx_set, paths = (
        links[name].to_numpy()[chosen] for name in ("frame", "tx_set", "tx", "rx_set", "paths")
    )
    stations, station = _match_stations(trajectory, np.column_stack([tx_set, tx]), report)
    track = np.zeros_like(frame) if trajectory.description.receivers == "user" else rx_set
    keys, counts = np.unique(np.column_stack([track, frame, station]), axis=0, return_counts=True)
    if counts.max() > 1:
        cause = f"has duplicate rays for {spans(keys[counts > 1, 1])}"
        report(InputError(trajectory.rays_folder(), cause, "Set `files.rays` to the folder of one study"))
    tx_m, rx_m = (
        np.column_stack([links[f"{end}_{axis}_m"].to_numpy() for axis in "xyz"])[chosen]
        for end in ("tx", "rx")
    )
    return UserLinks(np.unique(rx_set).tolist(), stations, station, track, frame, paths, tx_m, rx_m)


def receiver_rows(user: UserLinks) -> NDArray[np.intp]:
    """For each track and frame in order, one link that has the receiver's position, if any has."""
    known = np.flatnonzero(np.isfinite(user.rx_m).all(axis=1))
    return known[np.unique(frame_keys(user.track, user.frame)[known], return_index=True)[1]]


def _choose(trajectory: RawTrajectory, links: pa.Table) -> NDArray[np.bool_]:
    site, folder = trajectory.description, trajectory.rays_folder()
    rx_set, rx = links["rx_set"].to_numpy(), links["rx"].to_numpy()
    chosen = rx_set == site.rx_set if site.rx_set else ~links["between_stations"].to_numpy()
    if not chosen.any():
        cause = f"has no link to a user among its receiver sets ({', '.join(map(str, np.unique(rx_set)))})"
        raise InputError(folder, cause, "Set `rx_set` to the user's")
    if site.rx and not (chosen := chosen & (rx == site.rx)).any():
        raise InputError(folder, f"has no receiver point {site.rx}", "Correct `rx`")
    if site.receivers == "user":
        if (points := len(np.unique(rx[chosen]))) > 1:
            cause = f"has {points} receiver points where `receivers: user` expects one per frame"
            raise InputError(
                folder, cause, "Set `receivers` to route or grid, or `rx_set` and `rx` to the user"
            )
        if len(sets := np.unique(rx_set[chosen])) > 1:
            cause = f"has the receiver sets {', '.join(map(str, sets))}"
            raise InputError(folder, cause, "Set `rx_set` to the user's")
    return chosen


def _match_stations(
    trajectory: RawTrajectory, transmitters: NDArray[np.int64], report: Report
) -> tuple[tuple[BaseStation, ...], NDArray[np.int64]]:
    distinct, inverse = np.unique(transmitters, axis=0, return_inverse=True)
    found = [(tx_set, tx) for tx_set, tx in distinct.tolist()]
    stations = trajectory.description.base_stations
    declared = [(station.tx_set, station.tx) for station in stations]
    unknown = [key for key in found if key not in declared]
    if declared and unknown:
        named = "; ".join(f"tx_set {tx_set}, tx {tx}" for tx_set, tx in unknown[:5])
        cause = f"has a transmitter that is not a declared base station ({named})"
        report(InputError(trajectory.rays_folder(), cause, "Add it to `base_stations`, or correct `tx_set`"))
    stations += tuple(
        BaseStation(name=f"t{tx:03d}_{tx_set:02d}", tx_set=tx_set, tx=tx) for tx_set, tx in unknown
    )
    places = {key: place for place, key in enumerate(declared + unknown)}
    return stations, np.array([places[key] for key in found])[inverse.ravel()]

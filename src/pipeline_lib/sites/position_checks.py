"""Whether the user's positions are plausible, and the rays run from the base stations to them."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from pipeline_lib.errors import InputError
from pipeline_lib.formats.raw_site import RawTrajectory
from pipeline_lib.formats.track_table import Track
from pipeline_lib.geometry.devices import BaseStation
from pipeline_lib.sites.contents import Contents
from pipeline_lib.sites.user_links import UserLinks
from pipeline_lib.sites.wording import point, spans

BOUNDS_MARGIN_M = 1.0
MAX_SPEED_M_PER_S = 150.0
EXPORT_PRECISION = 1e-5  # InSite writes six significant digits
NEARBY_SHIFTS = 10


def track_problems(contents: Contents, track: Track) -> Iterator[InputError]:
    site, source = contents.trajectory.description, contents.positions_file or contents.trajectory.folder
    if site.bounds_m:
        low_m, high_m = np.array(site.bounds_m) + np.array([[-BOUNDS_MARGIN_M], [BOUNDS_MARGIN_M]])
        outside = ((track.position_m < low_m) | (track.position_m > high_m)).any(axis=1)
        if outside.mean() > 0.5:
            cause = f"the user is mostly outside `bounds_m`, as at {point(track.position_m[outside][0])}"
            yield InputError(source, cause, "Give both in metres, with z up and one origin")
            return
    steps_m = np.linalg.norm(np.diff(track.position_m, axis=0), axis=1)[np.diff(track.frame) == 1]
    if not contents.user and len(steps_m):  # rays are a better test
        speed_m_per_s = np.median(steps_m) * site.frame_rate_hz
        if speed_m_per_s > MAX_SPEED_M_PER_S:
            remedy = "Put the unit in the header, as in x_mm, or correct `frame_rate_hz`"
            yield InputError(source, f"the user moves at {speed_m_per_s:.0f} m/s", remedy)


def transmitter_problems(
    trajectory: RawTrajectory, user: UserLinks, stations: list[BaseStation]
) -> Iterator[InputError]:
    for place, station in enumerate(stations):
        tx_m, frames = user.tx_m[user.station == place], user.frame[user.station == place]
        declared_m = np.array(station.position_m)
        if (wrong := _apart(trajectory, tx_m, declared_m)).any():
            cause = (
                f"in {spans(frames[wrong])} the transmitter (tx_set {station.tx_set}, tx {station.tx}) is at "
                f"{point(tx_m[wrong][0])}, but the base station {station.name} is at {point(declared_m)}"
            )
            yield InputError(trajectory.rays_folder(), cause, "Correct its `position_m`, `tx_set` or `tx`")


def receiver_problems(trajectory: RawTrajectory, user: UserLinks, track: Track) -> Iterator[InputError]:
    rows = track.rows(user.track, user.frame)
    if (wrong := (rows >= 0) & _apart(trajectory, user.rx_m, track.position_m[rows])).any():
        first = wrong.argmax()
        cause = (
            f"in {spans(user.frame[wrong])} the receiver is not where the positions say: it is first at "
            f"{point(user.rx_m[first])} instead of {point(track.position_m[rows[first]])}"
        )
        remedy = "Give the antenna's position in metres, or raise `position_tolerance_m`"
        yield InputError(trajectory.rays_folder(), cause, remedy)


def ray_shift(trajectory: RawTrajectory, user: UserLinks, track: Track) -> int:
    """The change to the rays' frame numbers under which most end where the positions say; 0 if none."""
    known = np.flatnonzero(np.isfinite(user.rx_m).all(axis=1))
    if not len(known):
        return 0
    middle = known[len(known) // 2]
    nearest = np.linalg.norm(track.position_m - user.rx_m[middle], axis=1).argmin()
    likely = [track.frame.min() - user.frame.min(), track.frame[nearest] - user.frame[middle]]

    def agreeing(shift: int) -> int:
        rows = track.rows(user.track[known], user.frame[known] + shift)
        return int(((rows >= 0) & ~_apart(trajectory, user.rx_m[known], track.position_m[rows])).sum())

    best = max(sorted({*map(int, likely), *range(-NEARBY_SHIFTS, NEARBY_SHIFTS + 1)}, key=abs), key=agreeing)
    return best if 2 * agreeing(best) > len(known) else 0


def _apart(trajectory: RawTrajectory, exported_m: NDArray, stated_m: NDArray) -> NDArray[np.bool_]:
    """False where the export has no position."""
    allowed_m = trajectory.description.position_tolerance_m + EXPORT_PRECISION * np.abs(stated_m)
    return (np.abs(exported_m - stated_m) > allowed_m).any(axis=1)

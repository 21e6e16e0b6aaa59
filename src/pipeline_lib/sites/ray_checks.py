"""Whether the rays start at the base stations and end at the user, in every frame."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from pipeline_lib.errors import InputError
from pipeline_lib.formats.raw_site import RawTrajectory
from pipeline_lib.formats.track_table import Track, frame_keys
from pipeline_lib.geometry.devices import BaseStation
from pipeline_lib.sites.recording import Recording
from pipeline_lib.sites.user_links import UserLinks
from pipeline_lib.sites.wording import point, spans

EXPORT_PRECISION = 1e-5  # InSite writes six significant digits
NEARBY_SHIFTS = 10


def transmitter_problems(
    trajectory: RawTrajectory, user: UserLinks, stations: tuple[BaseStation, ...]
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


def receiver_problems(recording: Recording, user: UserLinks, track: Track) -> Iterator[InputError]:
    trajectory, folder = recording.trajectory, recording.trajectory.rays_folder()
    rows = track.rows(user.track, user.frame)
    wrong = (rows >= 0) & _apart(trajectory, user.rx_m, track.position_m[rows])
    if (wrong.any() or (rows < 0).any()) and (shift := _explaining_shift(trajectory, user, track)):
        cause = f"the rays of each frame end where the positions put the user in that frame {shift:+d}"
        offset = trajectory.description.ray_frame_offset + shift
        yield InputError(folder, cause, f"Set `ray_frame_offset: {offset}`")
        return
    if wrong.any():
        first = wrong.argmax()
        cause = (
            f"in {spans(user.frame[wrong])} the receiver is not where the positions say: in frame "
            f"{user.frame[first]} it is at {point(user.rx_m[first])}, not {point(track.position_m[rows[first]])}"
        )
        yield InputError(
            folder, cause, "Give the antenna's position in metres, or raise `position_tolerance_m`"
        )
    if not trajectory.description.allow_gaps and not trajectory.sweep_files():
        yield from _missing_rays(trajectory, user, track)
    recording.require_positions(track, user)


def _missing_rays(trajectory: RawTrajectory, user: UserLinks, track: Track) -> Iterator[InputError]:
    expected, traced = frame_keys(track.track, track.frame), frame_keys(user.track, user.frame)
    stations_by_gap: dict[str, list[str]] = {}
    for place, station in enumerate(user.stations):
        if (missing := ~np.isin(expected, traced[user.station == place])).any():
            stations_by_gap.setdefault(spans(track.frame[missing]), []).append(station.name)
    for frames, names in stations_by_gap.items():
        cause = f"the rays of {', '.join(names)} are missing for {frames}"
        yield InputError(trajectory.rays_folder(), cause, "Export them, or set `allow_gaps: true`")


def _explaining_shift(trajectory: RawTrajectory, user: UserLinks, track: Track) -> int | None:
    """The change to the rays' frame numbers under which most have a position and all of those agree."""
    known = np.flatnonzero(np.isfinite(user.rx_m).all(axis=1))
    if not len(known):
        return None
    middle = known[len(known) // 2]
    nearest = np.linalg.norm(track.position_m - user.rx_m[middle], axis=1).argmin()
    likely = [track.frame.min() - user.frame.min(), track.frame[nearest] - user.frame[middle]]
    matched: dict[int, int] = {}
    for shift in sorted({*map(int, likely), *range(-NEARBY_SHIFTS, NEARBY_SHIFTS + 1)}, key=abs):
        rows = track.rows(user.track[known], user.frame[known] + shift)
        if not (_apart(trajectory, user.rx_m[known], track.position_m[rows]) & (rows >= 0)).any():
            matched[shift] = int((rows >= 0).sum())
    best = max(matched, key=matched.__getitem__, default=None)
    return best if best is not None and 2 * matched[best] > len(known) else None


def _apart(trajectory: RawTrajectory, exported_m: NDArray, stated_m: NDArray) -> NDArray[np.bool_]:
    """False where the export has no position."""
    allowed_m = trajectory.description.position_tolerance_m + EXPORT_PRECISION * np.abs(stated_m)
    return (np.abs(exported_m - stated_m) > allowed_m).any(axis=1)

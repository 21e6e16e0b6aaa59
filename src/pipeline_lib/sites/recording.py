"""What a trajectory says of its user and base stations, whichever files it comes from."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pyarrow as pa

from pipeline_lib.errors import InputError
from pipeline_lib.formats.deepsense import Scenario, read_scenario
from pipeline_lib.formats.positions import read_positions
from pipeline_lib.formats.raw_site import RawTrajectory
from pipeline_lib.formats.reporting import Report, refuse
from pipeline_lib.formats.sweeps import Sweeps, read_sweeps
from pipeline_lib.formats.track_table import Track, track_table
from pipeline_lib.geometry.devices import BaseStation
from pipeline_lib.sites.user_links import UserLinks, receiver_rows


@dataclass(frozen=True)
class Recording:
    """Reads on request, so that a check can go on to the next part when one is faulty."""

    trajectory: RawTrajectory
    user: UserLinks | None

    def track(self, report: Report = refuse) -> Track:
        """From the positions table or, if there is none, from the rays."""
        site, user = self.trajectory.description, self.user
        if self._scenario:
            track, station_m = self._scenario.track, np.array(self.stations()[0].position_m)
            return replace(track, position_m=track.position_m + station_m)
        if files := self.trajectory.position_files():
            table = read_positions(files[0], site.positions, report)
            return replace(table, track=table.track + self._only_track())
        if user is None:
            cause = f"holds neither positions (`{site.files.positions}`) nor rays"
            remedy = "Set `files.positions`, `files.rays` or `files.trajectories`, or `deepsense.scenario`"
            raise InputError(self.trajectory.folder, cause, remedy)
        if not len(rows := receiver_rows(user)):
            cause = "gives no receiver's position"
            raise InputError(self.trajectory.rays_folder(), cause, "Add a positions table or the paths files")
        return Track(user.track[rows], user.frame[rows], user.rx_m[rows])

    def track_table(self) -> pa.Table:
        rx_sets = self.user.rx_sets if self.user else []
        return track_table(self.track(), self.stations(), self.trajectory.description, rx_sets)

    def stations(self) -> tuple[BaseStation, ...]:
        """The base stations, each with its position."""
        return tuple(self._located(station, place) for place, station in enumerate(self._named_stations()))

    def sweeps(self, beams: tuple[int, int]) -> Sweeps | None:
        site = self.trajectory.description
        if self._scenario:
            return self._scenario.sweeps(beams)
        if files := self.trajectory.sweep_files():
            self._only_track()
            return read_sweeps(files[0], site.sweeps, [each.name for each in self._named_stations()], beams)
        return None

    @cached_property
    def _scenario(self) -> Scenario | None:
        choice = self.trajectory.description.deepsense
        return read_scenario(self.trajectory.folder, choice) if choice else None

    def _named_stations(self) -> tuple[BaseStation, ...]:
        stations = self.user.stations if self.user else self.trajectory.description.base_stations
        if not stations:
            cause = "has no base station, declared or in an export"
            raise InputError(self.trajectory.folder, cause, "List them under `base_stations` in site.yaml")
        return stations

    def _located(self, station: BaseStation, place: int) -> BaseStation:
        if station.position_m is not None:
            return station
        if self.trajectory.description.deepsense:  # its positions count from the base station
            return station.model_copy(update={"position_m": (0.0, 0.0, 0.0)})
        seen_m = self.user.tx_m[self.user.station == place] if self.user else np.empty((0, 3))
        if not len(seen_m := seen_m[np.isfinite(seen_m).all(axis=1)]):
            cause = f"no ray gives the position of the base station {station.name}"
            raise InputError(self.trajectory.folder, cause, "Set its `position_m` under `base_stations`")
        return station.model_copy(update={"position_m": tuple(np.median(seen_m, axis=0).tolist())})

    def _only_track(self) -> int:
        tracks = np.unique(self.user.track) if self.user else np.zeros(1, int)
        if len(tracks) > 1:
            cause = f"has the receiver sets {', '.join(map(str, tracks))}, and a table that can describe one"
            raise InputError(self.trajectory.folder, cause, "Set `rx_set` to that one")
        return int(tracks[0])

"""The coordinates in which the network is given positions: the whole site's, or each base station's own."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from pipeline_lib.errors import InputError
from pipeline_lib.geometry.devices import BaseStation
from pipeline_lib.geometry.poses import rotation
from pipeline_lib.training.examples import Examples, Links, Rows, station_positions_m


def station_views(
    site: str, stations: Sequence[BaseStation], positions: str
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Origins, shape (views, 3), and axes, shape (views, 3, 3).

    There is one view of the whole site, from the mean of its base stations, or one from each station's array.
    """
    origins_m = station_positions_m(stations)
    if positions == "site":
        known_m = origins_m[np.isfinite(origins_m[:, 0])]
        return known_m.mean(axis=0, keepdims=True) if len(known_m) else np.zeros((1, 3)), np.eye(3)[None]
    if np.isnan(origins_m).any():
        cause = "model.positions is `station`, but a base station has no position"
        raise InputError(f"site {site}", cause, "Give each one its position_m")
    return origins_m, rotation([station.orientation_deg for station in stations])


class Views:
    def __init__(self, examples: Examples) -> None:
        self._frames, positions = examples.frames, examples.model.positions
        self._per_station = positions == "station"
        origins_m, axes = zip(
            *(station_views(site.files.name, site.stations, positions) for site in examples.sites),
            strict=True,
        )
        self._first_of_site = np.cumsum([0, *map(len, origins_m)])
        self._origins_m, self._axes = np.concatenate(origins_m), np.concatenate(axes)

    def station(self, links: Links) -> Rows:
        """Which of its site's views each link is seen from."""
        return links.station * self._per_station

    def positions_m(self, rows: Rows, station: Rows) -> NDArray[np.float64]:
        """The user at these frames, shape (*rows.shape, 3), in the views `station`, which broadcasts."""
        view = self._first_of_site[self._frames.site[rows]] + station
        offset_m = self._frames.position_m[rows] - self._origins_m[view]
        return np.einsum("...i,...ij->...j", offset_m, self._axes[view])

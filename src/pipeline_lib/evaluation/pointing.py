"""Where the user will be, and the pairs that point straight there."""

import numpy as np
from numpy.typing import NDArray

from pipeline_lib.geometry.poses import rotation, vehicle_rotation
from pipeline_lib.labelling import direct_pairs
from pipeline_lib.models.settings import Model
from pipeline_lib.radio.settings import Radio
from pipeline_lib.training.examples import Examples, Links, station_positions_m


def extrapolated_m(
    first_m: NDArray[np.float64], last_m: NDArray[np.float64], model: Model
) -> NDArray[np.float64]:
    """Where a window's mean velocity takes the user, from its first and last positions."""
    return last_m + (last_m - first_m) * model.horizon / max(model.window - 1, 1)


def ahead_m(examples: Examples, links: Links) -> NDArray[np.float64]:
    position_m = examples.frames.position_m
    first_m = position_m[examples.frames_of(links.window)[:, 0]]
    return extrapolated_m(first_m, position_m[links.window], examples.model)


def direct_pointing(examples: Examples, links: Links, radio: Radio, count: int) -> NDArray[np.intp]:
    """The `count` best pairs of each link of a single site, if the straight line were the only path."""
    (site,) = examples.sites
    tx_rotation = rotation(np.array([station.orientation_deg for station in site.stations])[links.station])
    heading_deg = examples.frames.heading_deg[links.window]
    rx_rotation = vehicle_rotation(site.facts["user_orientation_deg"], heading_deg)
    tx_m = station_positions_m(site.stations)[links.station]
    return direct_pairs(tx_m, ahead_m(examples, links), radio, tx_rotation, rx_rotation, count)

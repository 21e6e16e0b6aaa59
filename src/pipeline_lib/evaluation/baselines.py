"""Predictors that learn nothing, to print beside the learned ones."""

import numpy as np

from pipeline_lib.evaluation.accuracy import TOP_K, top_k
from pipeline_lib.geometry.poses import rotation, vehicle_rotation
from pipeline_lib.labelling import direct_pairs
from pipeline_lib.radio.settings import Radio
from pipeline_lib.training.examples import Examples, Rows


def direct_pointing(examples: Examples, windows: Rows, radio: Radio) -> dict[str, float]:
    """Point along the straight line to where the window's mean velocity takes the user, in a single site."""
    (site,), model, links = examples.sites, examples.model, examples.links_of(windows)
    rows = examples.frames_of(links.window)
    first, last = examples.frames[rows[:, 0]], examples.frames[rows[:, -1]]
    ahead_m = last.position_m + (last.position_m - first.position_m) * model.horizon / max(
        model.window - 1, 1
    )
    tx_rotation = rotation(np.array([station.orientation_deg for station in site.stations])[links.station])
    rx_rotation = vehicle_rotation(site.facts["user_orientation_deg"], last.heading_deg)
    ranked = direct_pairs(
        site.station_positions_m[links.station], ahead_m, radio, tx_rotation, rx_rotation, max(TOP_K)
    )
    return top_k(ranked, links.pairs[:, 0])

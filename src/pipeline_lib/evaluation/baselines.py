"""Predictors that learn nothing. Each ranks the pairs of some links: shape (links, count), padded with -1."""

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from pipeline_lib.evaluation.pointing import ahead_m
from pipeline_lib.evaluation.truth import NO_EARLIER, Truth
from pipeline_lib.formats.prediction_table import RANKED_PAIRS
from pipeline_lib.training.examples import Examples, Links

Ranking = NDArray[np.integer]


def by_quality(quality: NDArray[np.floating]) -> Ranking:
    order = np.argsort(-quality, axis=1, kind="stable")[:, :RANKED_PAIRS]
    return np.where(np.isnan(np.take_along_axis(quality, order, axis=1)), -1, order)


def most_frequent(labelled: Links, links: Links, pairs: int) -> Ranking:
    """Each base station's pairs by how often they won. Ties go by the wins at all stations together."""
    wins = np.zeros((1 + max(labelled.station.max(), links.station.max()), pairs))
    np.add.at(wins, (labelled.station, labelled.pairs[:, 0]), 1)
    return by_quality(wins + wins.sum(axis=0) / (len(labelled) + 1))[links.station]


def nearest_position(examples: Examples, truth: Truth, labelled: Links, links: Links) -> Ranking:
    """The sweep of the same base station that was made nearest to the extrapolated position."""
    power = np.full((len(links), truth.power.shape[1]), np.nan, np.float32)
    for station in np.unique(labelled.station):
        sweeps, own = labelled.label_row[labelled.station == station], links.station == station
        nearest = KDTree(truth.position_m[sweeps]).query(ahead_m(examples, links[own]))[1]
        power[own] = truth.power[sweeps[nearest]]
    return by_quality(power)


def earlier_rows(truth: Truth, links: Links) -> tuple[NDArray[np.intp], NDArray[np.bool_]]:
    """Each link's latest label from no later than its window's end, and whether it has one."""
    back = truth.earlier[links.label_row]
    found = back != NO_EARLIER
    return links.label_row - np.where(found, back, 0), found


def last_beam(truth: Truth, links: Links) -> Ranking:
    """The latest sweep that has been made by the time of the forecast."""
    rows, found = earlier_rows(truth, links)
    return np.where(found[:, None], by_quality(truth.power[rows]), -1)

"""How well a ranking serves each link."""

import numpy as np
from numpy.typing import NDArray

from pipeline_lib.evaluation.accuracy import TOP_K
from pipeline_lib.evaluation.truth import Truth

MEANS = (*(f"top{k}" for k in TOP_K), "rate_ratio", "within_1db", "coverage", "sweep_size")
ONE_DB = 10**0.1
ENOUGH_RATE = 0.95


def link_scores(
    ranked: NDArray[np.integer], truth: Truth, sweep_size: NDArray | None = None
) -> NDArray[np.float64]:
    """A row per link: MEANS, and then the share of the best rate reached by sweeping 1, 2, ... pairs.

    A score that the labels cannot give is NaN. The pair -1 is no prediction, and reaches nothing.
    `sweep_size` is how many of each link's first choices a model would sweep to be sure of the best.
    """

    def share_of_best(quality: NDArray[np.float32], pairs: NDArray[np.integer]) -> NDArray[np.floating]:
        best = np.take_along_axis(quality, truth.best[:, None], axis=1)
        return np.where(pairs < 0, 0, np.take_along_axis(quality, pairs, axis=1)) / best

    hits = ranked == truth.best[:, None]
    reached = np.maximum.accumulate(share_of_best(truth.rate, ranked), axis=1)
    power = share_of_best(truth.power, ranked[:, :1])[:, 0]
    within_1db = np.where(np.isnan(power), np.nan, power * ONE_DB >= 1)
    swept = np.full((len(hits), 2), np.nan)
    if sweep_size is not None:
        swept = np.column_stack([hits.any(axis=1) & (hits.argmax(axis=1) < sweep_size), sweep_size])
    top = (hits[:, :k].any(axis=1) for k in TOP_K)
    return np.column_stack([*top, reached[:, 0], within_1db, swept, reached])


def sweep_saved(mean_reached: NDArray[np.float64], pairs: int) -> float:
    """The share of all pairs that can go unswept, with one sweep size for all links."""
    if np.isnan(mean_reached).any():
        return np.nan
    enough = np.flatnonzero(mean_reached >= ENOUGH_RATE)
    return 1 - (enough[0] + 1) / pairs if len(enough) else 0.0

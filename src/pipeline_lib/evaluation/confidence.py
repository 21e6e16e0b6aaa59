"""The fewest pairs that hold the best one a given share of the time, by split conformal prediction."""

import math
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

REPORTED_COVERAGE = 0.95


def least_chance(held_out: Iterable[Sequence[float]], coverage: float) -> float:
    """The probability from which a pair is swept.

    Each of `held_out` lists, in rising order, what held-out links' best pairs were given. Of those that are
    long enough to vouch for `coverage`, the most cautious counts. With none, every pair is swept.
    """
    if not 0 < coverage < 1:
        raise ValueError(f"the coverage must lie between 0 and 1, and is {coverage}")
    misses = [(chances, math.floor((len(chances) + 1) * (1 - coverage) + 1e-9)) for chances in held_out]
    return min((chances[allowed - 1] for chances, allowed in misses if allowed), default=0.0)


def sweep_sizes(chances: NDArray[np.floating], least: float) -> NDArray[np.intp]:
    """For each row of probabilities; never none."""
    return np.maximum((chances >= least).sum(axis=-1), 1)

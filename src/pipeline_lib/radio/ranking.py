"""An order of beam pairs that rounding errors cannot change."""

import numpy as np
from numpy.typing import NDArray

TIE = 1e-10  # of the best value: far above float64's error, far below any physical difference


def rounded_to_ties(values: NDArray[np.float64]) -> NDArray[np.float64]:
    """Values in whole steps of TIE times the largest along the last axis."""
    best = values.max(axis=-1, keepdims=True)
    return np.rint(values / np.where(best > 0, best, 1) / TIE)


def best_first(pairs: NDArray[np.intp], values: NDArray[np.float64]) -> NDArray[np.intp]:
    """The order along the last axis by falling value. Ties, as of symmetric beams, go to the lower pair."""
    return np.lexsort((pairs, -rounded_to_ties(values)))

"""The paper's motion test: a track moves if its difference sequence is not white noise."""

import numpy as np
from numpy.typing import NDArray
from scipy.special import chdtri

from pipeline_lib.sensing.tracking import Tracks


def moving_by_ljung_box(tracks: Tracks, lags: int, significance: float) -> NDArray[np.bool_]:
    """Eq. 29 for each track. A window too short for `lags` uses as many as it can."""
    frames, count = tracks.areas_px.shape
    lags = min(lags, frames - 2)
    if lags < 1:
        return np.zeros(count, dtype=bool)
    return ljung_box(difference_sequences(tracks), lags) > chdtri(lags, significance)


def difference_sequences(tracks: Tracks) -> NDArray[np.float64]:
    """Eq. 12: the pixels by which each later mask differs from the first, shape (frames - 1, tracks)."""
    first = tracks.at_changed[0]
    held = np.flatnonzero(first)
    held = held[np.argsort(first[held], kind="stable")]
    owners, starts = np.unique(first[held], return_index=True)
    lost_px = np.zeros_like(tracks.areas_px[1:])
    if len(held):
        lost = tracks.at_changed[1:].take(held, axis=1) != first[held]
        lost_px[:, owners] = np.add.reduceat(lost, starts, axis=1, dtype=np.int32)
    # What a mask gained is what it lost plus its growth.
    return 2 * lost_px + tracks.areas_px[1:] - tracks.areas_px[0]


def ljung_box(sequences: NDArray[np.float64], lags: int) -> NDArray[np.float64]:
    """Eq. 14 and 16: Q(lags) of each column, and 0 where it is constant."""
    length = len(sequences)
    centred = sequences - sequences.mean(axis=0)
    energy = (centred**2).sum(axis=0)
    total = sum(
        (centred[lag:] * centred[:-lag]).sum(axis=0) ** 2 / (length - lag) for lag in range(1, lags + 1)
    )
    return length * (length + 2) * np.divide(total, energy**2, out=np.zeros_like(energy), where=energy > 0)

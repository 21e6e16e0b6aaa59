"""From the tracer's paths to InSite's conventions."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pipeline_lib.formats.insite.writer import TracedPath
from pipeline_lib.simulation.settings import Tracing

SPEED_OF_LIGHT_M_S = 299_792_458.0
INSITE_CODES = {1: "R", 8: "D"}  # by Sionna's InteractionType; 0 is none
SAME_POINT_M = 0.003


@dataclass(frozen=True)
class FoundPaths:
    """The paths of one frame, in any order and perhaps with repeats.

    Attributes:
        station: Each path's base station, shape (paths,).
        gain: Complex amplitude with both antennas but without the carrier's phase, shape (paths,).
        kinds: Sionna's interaction types, padded with 0, shape (paths, depth).
        points_m: Where they happen, shape (paths, depth, 3).
    """

    station: NDArray[np.integer]
    gain: NDArray[np.complexfloating]
    kinds: NDArray[np.integer]
    points_m: NDArray[np.floating]

    def strongest(self, station: int, tx_m: ArrayLike, rx_m: ArrayLike, tracing: Tracing) -> list[TracedPath]:
        """One link's strongest distinct paths for 0 dBm sent, with the carrier's -2 pi f t in the phase."""
        own = ((self.station == station) & (np.abs(self.gain) > 0)).nonzero()[0]
        own = own[np.argsort(-np.abs(self.gain[own]), kind="stable")]
        kinds, gain = self.kinds[own], self.gain[own].astype(complex)
        lines_m = np.empty((len(own), kinds.shape[1] + 2, 3))
        lines_m[:, 0], lines_m[:, 1:] = tx_m, rx_m
        lines_m[:, 1:-1][kinds > 0] = self.points_m[own][kinds > 0]
        lengths_m = np.linalg.norm(np.diff(lines_m, axis=1), axis=2).sum(axis=1)
        delays_s = lengths_m / SPEED_OF_LIGHT_M_S
        powers_dbm = 20 * np.log10(np.abs(gain))
        phases_deg = np.angle(gain * np.exp(-2j * np.pi * tracing.frequency_hz * delays_s), deg=True)
        paths = []
        for index in islice(_distinct(kinds, lines_m, lengths_m.tolist()), tracing.kept_paths):
            codes = tuple(INSITE_CODES[kind] for kind in kinds[index].tolist() if kind)
            points_m = lines_m[index, : len(codes) + 2]
            paths.append(TracedPath(powers_dbm[index], phases_deg[index], delays_s[index], codes, points_m))
        return paths


def _distinct(
    kinds: NDArray[np.integer], lines_m: NDArray[np.float64], lengths_m: list[float]
) -> Iterator[int]:
    """The paths that repeat no earlier one. A repeat would double the field of a path."""
    kept: list[int] = []
    for index, length_m in enumerate(lengths_m):
        if not any(
            (kinds[other] == kinds[index]).all()
            and np.abs(lines_m[other] - lines_m[index]).max() < SAME_POINT_M
            for other in kept
            if abs(lengths_m[other] - length_m) < SAME_POINT_M
        ):
            kept.append(index)
            yield index

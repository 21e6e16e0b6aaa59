"""The paths of a batch of links, as Eq. 2 takes them."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Paths:
    """Links with the same number of paths.

    Attributes:
        gain: alpha in sqrt(mW), carrier phase included, shape (links, paths).
        delay_samples: Delay after the link's first arrival over Ts, shape (links, paths);
            None where phases are unknown, so that only the paths' powers can be added.
        departure: Unit vectors in the transmitting array's frame, shape (links, paths, 3).
        arrival: The same for the receiving array, pointing back along the path.
    """

    gain: NDArray[np.complex128]
    delay_samples: NDArray[np.float64] | None
    departure: NDArray[np.float64]
    arrival: NDArray[np.float64]


def to_array_frame(
    direction: NDArray[np.float64], rotation: NDArray[np.float64] | None
) -> NDArray[np.float64]:
    """Site directions (links, paths, 3) as seen by arrays with the rotations (links, 3, 3)."""
    return direction if rotation is None else direction @ rotation

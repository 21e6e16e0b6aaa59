"""Whether bodies stand between base stations and the user."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pipeline_lib.geometry.scene import Body
from pipeline_lib.simulation.ray_casting import cast


def blocked(bodies: Sequence[Body], tx_m: ArrayLike, rx_m: ArrayLike, step: int = 0) -> NDArray[np.bool_]:
    """For ends that broadcast to shape (..., 3), with the bodies as they are at `step`."""
    start_m, end_m = np.broadcast_arrays(tx_m, rx_m)
    distance_m = np.linalg.norm(end_m - start_m, axis=-1, keepdims=True)
    rays = np.concatenate([start_m, (end_m - start_m) / distance_m], axis=-1, dtype=np.float32)
    hits = cast(bodies, rays.reshape(-1, 6), step)
    return hits.distance_m.reshape(rays.shape[:-1]) < distance_m[..., 0]

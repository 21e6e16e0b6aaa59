"""First hits of rays on bodies, through Open3D."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import open3d
from numpy.typing import NDArray

from pipeline_lib.geometry.scene import Body, merged_mesh, triangle_owners
from pipeline_lib.simulation.threads import thread_count

as_tensor = open3d.core.Tensor.from_numpy


@dataclass(frozen=True)
class Hits:
    """Per ray: the distance (infinite for a miss), the body's index (-1 for a miss) and the unit normal."""

    distance_m: NDArray[np.float32]
    body: NDArray[np.int64]
    normal: NDArray[np.float32]


def cast(bodies: Sequence[Body], rays: NDArray[np.float32], step: int = 0) -> Hits:
    """Cast `rays`, shape (rays, 6): an origin and a unit direction each."""
    vertices_m, triangles = merged_mesh(bodies, step)
    scene = open3d.t.geometry.RaycastingScene(nthreads=1)
    if len(triangles):
        scene.add_triangles(as_tensor(vertices_m.astype(np.float32)), as_tensor(triangles.astype(np.uint32)))
    found = scene.cast_rays(as_tensor(rays), nthreads=thread_count())
    triangle = np.minimum(found["primitive_ids"].numpy(), len(triangles))
    owners = np.append(triangle_owners(bodies), -1)
    return Hits(found["t_hit"].numpy(), owners[triangle], found["primitive_normals"].numpy())

"""A site's true geometry over one trajectory: classed triangle meshes with rigid poses."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True, eq=False)
class Body:
    """A rigid mesh. Triangles that meet at an edge share its vertices, or the edge cannot diffract.

    Attributes:
        material: An ITU-R P.2040 material, such as "concrete" or "metal".
        colour: Red, green and blue, from 0 to 1.
        vertices_m: Shape (vertices, 3); in the site frame if `poses` is None, else in the body's own.
        triangles: Vertex indices, shape (triangles, 3).
        poses: Body-to-site matrices, shape (frames, 4, 4); None for a body that stays put.
    """

    name: str
    class_name: str
    material: str
    colour: tuple[float, float, float]
    vertices_m: NDArray[np.float64]
    triangles: NDArray[np.int64]
    poses: NDArray[np.float64] | None = None

    def vertices_at(self, step: int) -> NDArray[np.float64]:
        """The vertices in the site frame at the scene's `step`-th frame, counted from 0."""
        if self.poses is None:
            return self.vertices_m
        return self.vertices_m @ self.poses[step, :3, :3].T + self.poses[step, :3, 3]


@dataclass(frozen=True, eq=False)
class Scene:
    """Bodies, frame numbers (frames,), and the user's antenna position (frames, 3) and heading (frames,)."""

    bodies: tuple[Body, ...]
    frames: NDArray[np.int64]
    user_position_m: NDArray[np.float64]
    user_heading_deg: NDArray[np.float64]

    @property
    def fixed(self) -> tuple[Body, ...]:
        return tuple(body for body in self.bodies if body.poses is None)

    @property
    def moving(self) -> tuple[Body, ...]:
        return tuple(body for body in self.bodies if body.poses is not None)


def merged_mesh(bodies: Sequence[Body], step: int = 0) -> tuple[NDArray[np.float64], NDArray[np.int64]]:
    """The site-frame vertices and the triangles of `bodies` as one mesh, in their order."""
    starts = np.cumsum([0, *(len(body.vertices_m) for body in bodies)])
    vertices_m = [body.vertices_at(step) for body in bodies]
    triangles = [body.triangles + start for body, start in zip(bodies, starts, strict=False)]
    return np.concatenate([np.empty((0, 3)), *vertices_m]), np.concatenate(
        [np.empty((0, 3), int), *triangles]
    )


def triangle_owners(bodies: Sequence[Body]) -> NDArray[np.int64]:
    """For each triangle of `merged_mesh(bodies)`, the index of its body."""
    return np.repeat(np.arange(len(bodies)), [len(body.triangles) for body in bodies])

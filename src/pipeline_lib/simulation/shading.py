"""The colour of a surface point: the body's paint, its class's finish, and the lamps."""

import zlib
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from pipeline_lib.geometry.scene import Body

AMBIENT, SUNLIGHT = 0.45, 0.55
POOL_DEPTH, POOL_PERIODS_M = 0.08, (14.0, 26.0)  # the floor is brighter under the lamps
FINISH_DEPTH = 0.1
FINISH_PERIODS_M = (0.6, 2.4)
EXPOSURES = (0.9, 1.1)


class Shader:
    """Lighting is drawn once from `random`. A finish depends on the class's name alone, as between sites."""

    def __init__(self, bodies: Sequence[Body], random: np.random.Generator) -> None:
        self._bodies = bodies
        self._paints = np.array([body.colour for body in bodies]) * 255 * random.uniform(*EXPOSURES)
        self._finishes = [_finish_waves(body.class_name) for body in bodies]
        sun = np.append(random.uniform(-0.5, 0.5, 2), 1)
        self._sun = sun / np.linalg.norm(sun)
        self._pool_wave = 2 * np.pi / random.uniform(*POOL_PERIODS_M, 3)

    def shade(
        self, body: int, step: int, points_m: NDArray[np.float32], normals: NDArray[np.float32]
    ) -> NDArray[np.float64]:
        """RGB levels (points, 3) of site points on one body, whose normals face the viewer."""
        poses = self._bodies[body].poses
        own_m = points_m if poses is None else (points_m - poses[step, :3, 3]) @ poses[step, :3, :3]
        finish = 1 + FINISH_DEPTH * _sum_of_sines(own_m @ self._finishes[body]) / 2
        pools = 1 + POOL_DEPTH * _sum_of_sines(points_m * self._pool_wave) / 2
        light = AMBIENT + SUNLIGHT * np.maximum(normals @ self._sun, 0)
        return np.outer(finish * pools * light, self._paints[body])


def _sum_of_sines(phases_rad: NDArray[np.floating]) -> NDArray[np.float32]:
    first, second, third = np.sin(phases_rad.T.astype(np.float32))
    return first + second + third


def _finish_waves(class_name: str) -> NDArray[np.float64]:
    """Three wave vectors as columns, in radians per metre."""
    random = np.random.default_rng(zlib.crc32(class_name.encode()))
    directions = random.normal(size=(3, 3))
    return directions / np.linalg.norm(directions, axis=0) * 2 * np.pi / random.uniform(*FINISH_PERIODS_M)

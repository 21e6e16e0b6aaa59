"""What candidate paths would carry if nothing blocked them: a first guess from textbook formulas."""

from dataclasses import dataclass

import numpy as np

from pipeline_lib.geometry.boxes import Floats
from pipeline_lib.geometry.multipath import Routes, Turn

WAVELENGTH_M = 0.01  # near enough for the size of a Fresnel zone at any millimetre wave
WALL_PERMITTIVITY = 5.2  # concrete's


@dataclass(frozen=True)
class FreePaths:
    """With the leading axes (links, paths), of which the first path is the direct one."""

    departure: Floats  # unit vectors
    arrival: Floats  # pointing back along the path
    length_m: Floats
    last_leg_m: Floats
    incidence: Floats  # the cosine at each turn
    amplitude: Floats  # signed, and 1 at 1 m in free space

    @property
    def gain_db(self) -> Floats:
        return 20 * np.log10(np.abs(self.amplitude))


def free_paths(routes: Routes) -> FreePaths:
    lengths_m, made = np.linalg.norm(routes.legs_m, axis=-1), routes.turns != Turn.NONE
    ways = routes.legs_m / lengths_m.clip(min=1e-9)[..., None]
    last_leg = *np.indices(made.shape[:2], sparse=True), made.sum(axis=2)
    ends, length_m = (ways[:, :, 0], -ways[last_leg]), lengths_m.sum(axis=2).clip(min=WAVELENGTH_M)
    incidence = np.linalg.norm(np.diff(ways, axis=2), axis=-1) / 2 * made
    amplitude = _amplitude(routes.turns, incidence, length_m, *ends)
    return FreePaths(*ends, length_m, lengths_m[last_leg], incidence, amplitude)


def _amplitude(turns: np.ndarray, incidence: Floats, length_m: Floats, *ends: Floats) -> Floats:
    """Between upright dipoles, with concrete walls, metal boxes and knife edges."""
    root = np.sqrt(WALL_PERMITTIVITY - 1 + incidence**2)
    facing = np.where(turns == Turn.WALL, 1, WALL_PERMITTIVITY) * incidence  # TE at walls, and TM otherwise
    coefficient = (facing - root) / (facing + root)
    in_hall = np.isin(turns, (Turn.WALL, Turn.FLOOR, Turn.CEILING))
    reflected = np.where(in_hall, np.copysign(np.abs(coefficient).clip(min=0.03), coefficient), 1).prod(
        axis=2
    )
    fresnel = 2 * np.sqrt((length_m - length_m[:, :1]).clip(min=0) / WAVELENGTH_M)
    knife_edge = np.where(turns[..., 0] == Turn.EDGE, 1 / (2 + np.pi * 2**0.5 * fresnel), 1)
    pattern = np.prod([np.hypot(end[..., 0], end[..., 1]).clip(min=0.03) ** 1.3 for end in ends], axis=0)
    return reflected * knife_edge * pattern / length_m

"""Paths files in the layout of InSite's X3D 3.3, with more digits than InSite keeps."""

import cmath
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from pipeline_lib.atomic import atomic_path

HEADER_LINES = 21  # some other readers skip exactly this many
LEGEND = (
    "Ray paths written by Beamsight",
    "receivers",
    "per receiver: number, paths",
    "  unless it has no path: power (dBm), mean delay (s), delay spread (s)",
    "  per path: number, interactions, power (dBm), phase (deg), delay (s),",
    "            arrival zenith and azimuth (deg), departure zenith and azimuth (deg)",
    "    the chain of interactions, then x y z (m) of each point from Tx to Rx",
)
NO_SIGNAL_MW = 1e-25


@dataclass(frozen=True)
class TracedPath:
    power_dbm: float
    phase_deg: float
    delay_s: float
    interactions: tuple[str, ...]  # InSite's codes, such as ("R", "D"); empty for the direct path
    points_m: ArrayLike  # (interactions + 2, 3), from Tx to Rx


def paths_file_name(project: str, tx_set: int, tx: int, rx_set: int) -> str:
    return f"{project}.paths.t{tx:03d}_{tx_set:02d}.r{rx_set:03d}.p2m"


def write_paths_file(path: Path, receivers: Sequence[Sequence[TracedPath]]) -> None:
    """Write each receiver's paths, strongest first."""
    lines = [f"# {line}" for line in LEGEND] + ["#"] * (HEADER_LINES - len(LEGEND)) + [str(len(receivers))]
    for rx, paths in enumerate(receivers, start=1):
        lines.append(f"{rx} {len(paths)}")
        if paths:
            lines.append(_summary(paths))
        for number, traced in enumerate(sorted(paths, key=lambda traced: -traced.power_dbm), start=1):
            lines.extend(_path_lines(number, traced))
    with atomic_path(path) as partial:
        partial.write_text("\n".join(lines) + "\n", encoding="ascii")


def _summary(paths: Sequence[TracedPath]) -> str:
    """The coherent power, and the power-weighted mean and spread of the delays."""
    gains = [cmath.rect(10 ** (path.power_dbm / 20), math.radians(path.phase_deg)) for path in paths]
    powers_mw, delays_s = np.abs(gains) ** 2, np.array([path.delay_s for path in paths])
    mean_s = powers_mw @ delays_s / powers_mw.sum()
    spread_s = math.sqrt(powers_mw @ (delays_s - mean_s) ** 2 / powers_mw.sum())
    return _numbers(10 * math.log10(max(abs(sum(gains)) ** 2, NO_SIGNAL_MW)), mean_s, spread_s)


def _path_lines(number: int, path: TracedPath) -> Iterator[str]:
    points_m = np.asarray(path.points_m, dtype=float).reshape(len(path.interactions) + 2, 3).tolist()
    angles_deg = *_direction_deg(points_m[-1], points_m[-2]), *_direction_deg(points_m[0], points_m[1])
    phase_deg = math.remainder(path.phase_deg, 360)
    yield _numbers(number, len(path.interactions), path.power_dbm, phase_deg, path.delay_s, *angles_deg)
    yield "-".join(("Tx", *path.interactions, "Rx "))
    yield from (_numbers(*point_m) for point_m in points_m)


def _direction_deg(start_m: list[float], end_m: list[float]) -> tuple[float, float]:
    """Zenith and azimuth."""
    x, y, z = (end - start for start, end in zip(start_m, end_m, strict=True))
    return math.degrees(math.atan2(math.hypot(x, y), z)), math.degrees(math.atan2(y, x))


def _numbers(*values: float) -> str:
    return " ".join([f"{value:.9g}" for value in values])

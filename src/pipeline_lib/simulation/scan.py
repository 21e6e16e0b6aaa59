"""A LiDAR scan of the static objects, from a grid of scanners under the ceiling."""

import zlib
from itertools import product
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from pipeline_lib.formats.scans import write_scan
from pipeline_lib.geometry.poses import unit_vector
from pipeline_lib.geometry.scene import Scene, merged_mesh
from pipeline_lib.settings import Vector
from pipeline_lib.simulation.ray_casting import cast
from pipeline_lib.simulation.settings import Scanning

BELOW_CEILING_M = 0.5
GOLDEN_ANGLE_DEG = 180 * (3 - 5**0.5)


def scan_site(scene: Scene, bounds_m: tuple[Vector, Vector], scanning: Scanning, path: Path) -> None:
    write_scan(path, scan_points(scene, bounds_m, scanning))


def scan_points(scene: Scene, bounds_m: tuple[Vector, Vector], scanning: Scanning) -> NDArray[np.float64]:
    """The first returns, shape (points, 3). Each scanner covers the hemisphere below it evenly."""
    bodies = [body for body in scene.fixed if body.class_name not in scanning.omitted_classes]
    random = np.random.default_rng(zlib.crc32(merged_mesh(bodies)[0].tobytes()))
    turns = np.arange(scanning.rays_per_scanner)
    directions = unit_vector(np.rad2deg(np.arccos(-(turns + 0.5) / len(turns))), turns * GOLDEN_ANGLE_DEG)
    low_m, high_m = np.array(bounds_m)
    returns_m = []
    for cell in product(*map(range, scanning.scanners)):
        above_m = low_m[:2] + (high_m - low_m)[:2] * (np.array(cell) + 0.5) / scanning.scanners
        origin_m = np.append(above_m, high_m[2] - BELOW_CEILING_M)
        hits = cast(bodies, np.hstack(np.broadcast_arrays(origin_m, directions)).astype(np.float32))
        returned = hits.body >= 0
        ranges_m = random.normal(hits.distance_m[returned], scanning.range_noise_m)
        returns_m.append(origin_m + directions[returned] * ranges_m[:, None])
    return np.concatenate(returns_m)

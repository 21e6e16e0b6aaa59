"""Paper 2's room: random boxes between a transmitter and a receiver across its diagonal."""

from itertools import product
from pathlib import Path

import numpy as np

from pipeline_lib.atomic import atomic_path
from pipeline_lib.errors import InputError
from pipeline_lib.formats.box_table import BOX_TABLE, write_box_table
from pipeline_lib.formats.site_description import SiteDescription
from pipeline_lib.geometry.boxes import CENTRE, HALF, Floats, holds, separations_m
from pipeline_lib.geometry.devices import BaseStation
from pipeline_lib.geometry.scene import Body, Scene
from pipeline_lib.semantics.settings import Rooms
from pipeline_lib.simulation.factory.equipment import BOX_TRIANGLES, CONCRETE
from pipeline_lib.simulation.settings import Tracing

# The paper gives none of these. Heights are shares of the room's.
FROM_CORNER_M = 1.0
TX_HEIGHT, RX_HEIGHT = 2 / 3, 1 / 2
SIDES_M, HEIGHTS = (0.5, 2.5), (1 / 6, 5 / 6)
GAP_M = 0.2
ATTEMPTS = 100_000
FRAMES_PER_COUNT = 100_000  # a sample's frame number starts with its count of boxes
TRACING = Tracing(max_interactions=6, search_interval=1, rays_per_station=5000)
UNIT_CUBE = np.array(list(product((-1.0, 1.0), repeat=3)))


def write_rooms(rooms: Rooms, count: int, folder: Path) -> None:
    """The samples with `count` boxes, as a user would bring them: a table of boxes and InSite files."""
    from pipeline_lib.simulation.trace import trace_trajectory  # drawing alone needs no Sionna

    boxes = draw_rooms(rooms, count)
    frames, (tx_m, rx_m) = count * FRAMES_PER_COUNT + np.arange(len(boxes)), ends_m(rooms)
    walls = Body("room", "floor", "concrete", CONCRETE, (UNIT_CUBE + 1) / 2 * rooms.size_m, BOX_TRIANGLES)
    poses = np.tile(np.eye(4), (count, len(boxes), 1, 1))
    poses[..., :3, :3] *= boxes[HALF].swapaxes(0, 1)[..., None]
    poses[..., :3, 3] = boxes[CENTRE].swapaxes(0, 1)
    bodies = (
        Body(f"box_{i}", "box", "metal", CONCRETE, UNIT_CUBE, BOX_TRIANGLES, p) for i, p in enumerate(poses)
    )
    scene = Scene((walls, *bodies), frames, np.tile(rx_m, (len(frames), 1)), np.zeros(len(frames)))
    site = SiteDescription(base_stations=(BaseStation(name="tx", tx_set=1, position_m=tuple(tx_m)),))
    with atomic_path(folder) as partial:
        write_box_table(partial / BOX_TABLE, dict(zip(frames.tolist(), boxes, strict=True)))
        trace_trajectory(scene, site, TRACING, partial)


def ends_m(rooms: Rooms) -> Floats:
    length_m, width_m, height_m = rooms.size_m
    far_m = length_m - FROM_CORNER_M, width_m - FROM_CORNER_M
    return np.array([(FROM_CORNER_M, FROM_CORNER_M, TX_HEIGHT * height_m), (*far_m, RX_HEIGHT * height_m)])


def draw_rooms(rooms: Rooms, count: int) -> Floats:
    """Boxes (samples, count, 7) that stand apart, and of which one at least cuts the line of sight."""
    random, antennas_m = np.random.default_rng([rooms.seed, count]), ends_m(rooms)
    samples: list[Floats] = []
    boxes, failures = np.empty((0, 7)), 0
    while len(samples) < rooms.samples_by_count()[count]:
        half_m = (
            np.append(random.uniform(*SIDES_M, 2), random.uniform(*HEIGHTS) * rooms.size_m[2]).round(3) / 2
        )
        play_m = np.subtract(rooms.size_m[:2], 2 * (half_m[:2] + GAP_M))
        box = np.array([*(GAP_M + half_m[:2] + play_m * random.random(2)).round(3), half_m[2], *half_m, 0])
        fits = (play_m > 0).all() and not holds(box, antennas_m, (GAP_M, GAP_M, np.inf)).any()
        if fits and not holds(boxes, box[CENTRE], box[HALF] + GAP_M).any():
            boxes = np.vstack([boxes, box])
        if len(boxes) == count:
            if (separations_m(boxes, *antennas_m).max(axis=0) < 0).any():
                samples.append(boxes)
                failures = 0
            boxes = boxes[:0]
        if (failures := failures + 1) > ATTEMPTS:
            raise InputError(
                "semantics.rooms", f"{count} boxes do not fit", "Ask for fewer, or a larger size_m"
            )
    return np.array(samples)

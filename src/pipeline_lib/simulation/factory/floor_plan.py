"""What stays the same over a site's trajectories: the building and the work area (Section V-A)."""

from dataclasses import dataclass
from itertools import product

import numpy as np

from pipeline_lib.geometry.scene import Body
from pipeline_lib.simulation.factory.equipment import ARM, BUCKET, CONTROLLER, MACHINE_TOOL, TRUCK, Model
from pipeline_lib.simulation.factory.footprints import Footprint, find_room
from pipeline_lib.simulation.settings import AISLE_M, HALL_M, Factory

WORK_AREA = Footprint((HALL_M[0] - 2 * AISLE_M, HALL_M[1] - 2 * AISLE_M), np.array(HALL_M[:2]) / 2)
HALL = Model("floor", (((0, HALL_M[0]), (0, HALL_M[1]), (0, HALL_M[2])),), "concrete")
COLUMN = Model("column", (((-0.5, 0.5), (-0.5, 0.5), (0, 11)),))
BEAM_HALF_WIDTH_M = 0.25
# Columns along each long side of the work area, and whether beams run across it and along it.
FRAME_MODES = ((4, True, False), (5, False, True), (3, True, True))
CONTROLLERS, BUCKETS = 5, 6


@dataclass(frozen=True)
class FloorPlan:
    fixed: tuple[Body, ...]
    rotating_arms: tuple[Footprint, ...]


def floor_plan(factory: Factory, random: np.random.Generator) -> FloorPlan:
    columns, beams = _steel_frame(*FRAME_MODES[random.integers(len(FRAME_MODES))])
    placed = [(COLUMN, column) for column in columns]

    def place(model: Model, area: Footprint, size_m: tuple[float, float], quarter_turns: int) -> Footprint:
        extent_m = size_m[::-1] if quarter_turns % 2 else size_m
        play_m = np.subtract(area.size_m, extent_m) / 2
        spot = find_room(
            lambda: Footprint(size_m, area.centre_m + random.uniform(-play_m, play_m), 90.0 * quarter_turns),
            [footprint for _, footprint in placed],
            model.class_name,
        )
        placed.append((model, spot))
        return spot

    for quarter in random.choice(4, size=2, replace=False):
        place(MACHINE_TOOL, _quarter(quarter), MACHINE_TOOL.size_m, int(quarter < 2))
    sweep_m = float(np.hypot(*ARM.size_m))
    arms = [
        place(ARM, WORK_AREA, (sweep_m, sweep_m), int(random.integers(4)))
        for _ in range(factory.rotating_arms + factory.idle_arms)
    ]
    for model in [TRUCK] * factory.parked_vehicles + [CONTROLLER] * CONTROLLERS + [BUCKET] * BUCKETS:
        place(model, WORK_AREA, model.size_m, int(random.integers(4)))

    rotating = tuple(arms[: factory.rotating_arms])
    posed = [(model, spot.poses()) for model, spot in placed if spot not in rotating]
    posed = [(model, np.eye(4)) for model in (HALL, *beams)] + posed
    bodies = (model.body(f"{model.class_name}_{n}", pose, random) for n, (model, pose) in enumerate(posed))
    return FloorPlan(tuple(bodies), rotating)


def _quarter(index: int) -> Footprint:
    length_m, width_m = WORK_AREA.size_m
    side = np.array([index // 2, index % 2]) - 0.5
    return Footprint((length_m / 2, width_m / 2), WORK_AREA.centre_m + side * (length_m / 2, width_m / 2))


def _steel_frame(count: int, across: bool, along: bool) -> tuple[list[Footprint], list[Model]]:
    half_m = np.subtract(WORK_AREA.size_m, COLUMN.size_m) / 2
    (west, south), (east, north) = WORK_AREA.centre_m - half_m, WORK_AREA.centre_m + half_m
    xs, ys, edge = np.linspace(west, east, count), (south, north), BEAM_HALF_WIDTH_M
    boxes = [((x - edge, x + edge), (south, north), (10.0, 10.8)) for x in xs if across]
    boxes += [((west, east), (y - edge, y + edge), (9.9, 10.7)) for y in ys if along]
    columns = [Footprint(COLUMN.size_m, np.array(centre_m)) for centre_m in product(xs, ys)]
    return columns, [Model("beam", (box,)) for box in boxes]

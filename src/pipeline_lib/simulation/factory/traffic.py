"""How vehicles drive (Eq. 26 to 28) and arms turn."""

import math
from statistics import NormalDist

import numpy as np
from numpy.typing import NDArray

from pipeline_lib.simulation.factory.equipment import CART, TRUCK
from pipeline_lib.simulation.factory.floor_plan import WORK_AREA
from pipeline_lib.simulation.factory.footprints import Footprint, find_room
from pipeline_lib.simulation.settings import AISLE_M, HALL_M, Route

FRAME_RATE_HZ = 20.0
STEER_VARIANCE_DEG2, STEER_LIMIT_DEG = 7.5, 30.0
SPEED_VARIANCE_M2_S2, SPEED_LIMITS_M_S = 0.02, (0.8, 1.2)
ARM_SPEED_LIMIT_DEG_S = 36.0
LANE_HALF_WIDTH_M = 1.0
TRUCK_WALL_GAP_M = 3.2  # from a lane's centre line: its half width, and a turning truck
NEARBY_M = 9.0


def truncated_normal(
    mean: float, variance: float, low: float, high: float, random: np.random.Generator
) -> float:
    """A draw from Eq. 26."""
    normal = NormalDist(mean, math.sqrt(variance))
    return normal.inv_cdf(random.uniform(normal.cdf(low), normal.cdf(high)))


def drive(
    start_m: NDArray[np.float64], end_m: NDArray[np.float64], frames: int | None, random: np.random.Generator
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Positions (frames, 2) and headings in degrees, until the end of the lane or for `frames` if sooner."""
    length_m = math.dist(start_m, end_m)
    forward = (end_m - start_m) / length_m
    along_m, aside_m = 0.0, random.uniform(-0.5, 0.5) * LANE_HALF_WIDTH_M
    steer_deg, speed_m_s = 0.0, sum(SPEED_LIMITS_M_S) / 2
    states: list[tuple[float, float, float]] = []
    while along_m < length_m and len(states) != frames:
        states.append((along_m, aside_m, steer_deg))
        # The limit toward an edge of the lane closes as the edge nears, so the vehicle never crosses it.
        drift = aside_m / LANE_HALF_WIDTH_M
        low_deg, high_deg = -STEER_LIMIT_DEG * min(1, 1 + drift), STEER_LIMIT_DEG * min(1, 1 - drift)
        steer_deg = truncated_normal(steer_deg, STEER_VARIANCE_DEG2, low_deg, high_deg, random)
        speed_m_s = truncated_normal(speed_m_s, SPEED_VARIANCE_M2_S2, *SPEED_LIMITS_M_S, random)
        along_m += speed_m_s / FRAME_RATE_HZ * math.cos(math.radians(steer_deg))
        aside_m += speed_m_s / FRAME_RATE_HZ * math.sin(math.radians(steer_deg))
    lane = np.array(states)
    positions_m = start_m + np.outer(lane[:, 0], forward) + np.outer(lane[:, 1], (-forward[1], forward[0]))
    return positions_m, math.degrees(math.atan2(forward[1], forward[0])) + lane[:, 2]


def drive_user(route: Route, frames: int | None, random: np.random.Generator) -> Footprint:
    return Footprint(CART.size_m, *drive(np.array(route.start_m), np.array(route.end_m), frames, random))


def drive_trucks(user: Footprint, count: int, random: np.random.Generator) -> list[Footprint]:
    """Trucks that never meet. The first starts near the user, so that even a short clip has traffic."""
    frames = len(user.centre_m)

    def propose(near_user: bool) -> Footprint:
        while True:
            start_m, end_m = _truck_lane(random)
            if not near_user or math.dist(start_m, user.centre_m[0]) < NEARBY_M:
                break
        positions_m, headings_deg = drive(start_m, end_m, frames, random)
        waiting = np.minimum(np.arange(frames), len(positions_m) - 1)
        return Footprint(TRUCK.size_m, positions_m[waiting], headings_deg[waiting])

    trucks: list[Footprint] = []
    for _ in range(count):
        trucks.append(find_room(lambda: propose(not trucks), [user, WORK_AREA, *trucks], "vehicle"))
    return trucks


def turn_arm(spot: Footprint, frames: int, random: np.random.Generator) -> Footprint:
    speed_deg_s = random.uniform(-ARM_SPEED_LIMIT_DEG_S, ARM_SPEED_LIMIT_DEG_S)
    headings_deg = random.uniform(0, 360) + speed_deg_s / FRAME_RATE_HZ * np.arange(frames)
    return Footprint(spot.size_m, spot.centre_m, headings_deg)


def _truck_lane(random: np.random.Generator) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """From somewhere in an aisle to its farther end."""
    along = random.integers(2)
    length_m, width_m = HALL_M[along], HALL_M[1 - along]
    from_wall_m = random.uniform(TRUCK_WALL_GAP_M, AISLE_M - TRUCK_WALL_GAP_M / 2)
    start_m, end_m = np.full((2, 2), from_wall_m if random.integers(2) else width_m - from_wall_m)
    start_m[along] = random.uniform(TRUCK_WALL_GAP_M, length_m - TRUCK_WALL_GAP_M)
    end_m[along] = TRUCK_WALL_GAP_M if start_m[along] > length_m / 2 else length_m - TRUCK_WALL_GAP_M
    return start_m, end_m

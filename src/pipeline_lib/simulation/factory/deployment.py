"""Where the base stations hang and where the user drives: as given, or drawn from the site's seed."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from pipeline_lib.geometry.devices import BaseStation
from pipeline_lib.geometry.scene import Scene
from pipeline_lib.simulation.settings import AISLE_M, HALL_M, ROUTE_CLEARANCE_M, Factory, Route, WallStations

STATION_STREAM, ROUTE_STREAM = 2, 3  # the floor plan and the traffic have 0 and 1
BRACKET_M = 0.5
MIDDLE_OF_WALL = (0.15, 0.85)
ROUTE_LENGTH_M = 18.0  # the paper's 350 to 400 frames
DRAWS_PER_STATION = 64
SAMPLED_FRAME_STEP = 4


def base_stations(factory: Factory, scenes: Iterable[Scene] = ()) -> tuple[BaseStation, ...]:
    """`scenes` are the site's trajectories, which only `blocked_share` looks at."""
    if not (drawn := factory.wall_stations):
        return factory.base_stations
    random = np.random.default_rng([factory.seed, STATION_STREAM])
    first_wall = int(random.integers(4))
    count = drawn.count * (DRAWS_PER_STATION if drawn.blocked_share else 1)
    stations = [_on_wall(drawn, i % drawn.count + 1, (first_wall + i) % 4, random) for i in range(count)]
    if not drawn.blocked_share:
        return tuple(stations)
    shares = _blocked_shares(stations, scenes).reshape(-1, drawn.count)
    first_fitting = np.abs(shares - shares.clip(*drawn.blocked_share)).argmin(axis=0)
    return tuple(stations[draw * drawn.count + index] for index, draw in enumerate(first_fitting))


def route(factory: Factory, trajectory: int) -> Route:
    if not factory.random_routes:
        return factory.routes[trajectory % len(factory.routes)]
    random = np.random.default_rng([factory.seed, ROUTE_STREAM, trajectory % factory.random_routes])
    wall = int(random.integers(4))
    from_wall_m = random.uniform(ROUTE_CLEARANCE_M, AISLE_M - ROUTE_CLEARANCE_M)
    along_m = random.uniform(ROUTE_CLEARANCE_M, _length_m(wall) - ROUTE_CLEARANCE_M - ROUTE_LENGTH_M)
    ends_m = random.permutation([along_m, along_m + ROUTE_LENGTH_M]).tolist()
    start_m, end_m = (_beside_wall(wall, one_m, from_wall_m) for one_m in ends_m)
    return Route(start_m=start_m, end_m=end_m)


def _on_wall(drawn: WallStations, number: int, wall: int, random: np.random.Generator) -> BaseStation:
    x_m, y_m = _beside_wall(wall, random.uniform(*MIDDLE_OF_WALL) * _length_m(wall), BRACKET_M)
    yaw_deg = 90 * wall + random.uniform(*drawn.turn_deg)
    pitch_deg = 90 + random.uniform(*drawn.downtilt_deg)  # 90 stands the array upright
    return BaseStation(
        name=f"bs{number}",
        tx_set=number,
        position_m=(x_m, y_m, round(random.uniform(*drawn.height_m), 3)),
        orientation_deg=(round(yaw_deg, 2), round(pitch_deg, 2), 0),
    )


def _blocked_shares(stations: list[BaseStation], scenes: Iterable[Scene]) -> NDArray[np.float64]:
    from pipeline_lib.simulation.blockage import blocked  # Open3D takes longer to load than the rest to run

    tx_m = np.array([station.position_m for station in stations])
    return np.mean(
        [
            blocked(scene.bodies, tx_m, scene.user_position_m[step], step)
            for scene in scenes
            for step in range(0, len(scene.frames), SAMPLED_FRAME_STEP)
        ],
        axis=0,
    )


def _length_m(wall: int) -> float:
    """Walls 0 to 3 face +x, +y, -x and -y."""
    return HALL_M[1 - wall % 2]


def _beside_wall(wall: int, along_m: float, from_wall_m: float) -> tuple[float, float]:
    across_m = round(from_wall_m if wall < 2 else HALL_M[wall % 2] - from_wall_m, 3)
    return (round(along_m, 3), across_m) if wall % 2 else (across_m, round(along_m, 3))

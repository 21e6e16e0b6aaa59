"""Where the base stations hang and where the user drives: as given, or drawn from the site's seed."""

import numpy as np

from pipeline_lib.geometry.devices import BaseStation
from pipeline_lib.simulation.settings import AISLE_M, HALL_M, ROUTE_CLEARANCE_M, Factory, Route

STATION_STREAM, ROUTE_STREAM = 2, 3  # the floor plan and the traffic have 0 and 1
BRACKET_M = 0.5
MIDDLE_OF_WALL = (0.15, 0.85)
ROUTE_LENGTH_M = 18.0  # the paper's 350 to 400 frames


def base_stations(factory: Factory) -> tuple[BaseStation, ...]:
    if not (drawn := factory.wall_stations):
        return factory.base_stations
    random = np.random.default_rng([factory.seed, STATION_STREAM])
    first_wall = int(random.integers(4))
    stations = []
    for index in range(drawn.count):
        wall = (first_wall + index) % 4
        x_m, y_m = _beside_wall(wall, random.uniform(*MIDDLE_OF_WALL) * _length_m(wall), BRACKET_M)
        yaw_deg = 90 * wall + random.uniform(*drawn.turn_deg)
        pitch_deg = 90 + random.uniform(*drawn.downtilt_deg)  # 90 stands the array upright
        station = BaseStation(
            name=f"bs{index + 1}",
            tx_set=index + 1,
            position_m=(x_m, y_m, round(random.uniform(*drawn.height_m), 3)),
            orientation_deg=(round(yaw_deg, 2), round(pitch_deg, 2), 0),
        )
        stations.append(station)
    return tuple(stations)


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


def _length_m(wall: int) -> float:
    """Walls 0 to 3 face +x, +y, -x and -y."""
    return HALL_M[1 - wall % 2]


def _beside_wall(wall: int, along_m: float, from_wall_m: float) -> tuple[float, float]:
    across_m = round(from_wall_m if wall < 2 else HALL_M[wall % 2] - from_wall_m, 3)
    return (round(along_m, 3), across_m) if wall % 2 else (across_m, round(along_m, 3))

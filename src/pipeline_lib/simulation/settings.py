"""What a simulated site is made from. Each job reads one of these models."""

import math
from typing import Annotated, Self

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, model_validator

from pipeline_lib.geometry.devices import BaseStation
from pipeline_lib.settings import Settings
from pipeline_lib.simulation.blender.conventions import RadioMaterial

HALL_M = (60.0, 40.0, 20.0)
AISLE_M = 10.0  # the width of the transport area, which rings the work area
ROUTE_CLEARANCE_M = 3.0  # room for the user's vehicle and its wandering
SHORTEST_ROUTE_M = 1.0
MOST_STATIONS = 16
MOST_SCAN_RAYS = 30_000_000

Height = Annotated[float, Field(gt=0, lt=HALL_M[2])]
Angle = Annotated[float, Field(ge=-90, le=90)]
Share = Annotated[float, Field(ge=0, le=1)]
GridSide = Annotated[int, Field(ge=1, le=20)]


class Route(Settings):
    """A straight stretch of an aisle, about which the user wanders."""

    start_m: tuple[float, float]
    end_m: tuple[float, float]

    @model_validator(mode="after")
    def _keeps_to_an_aisle(self) -> Self:
        if math.dist(self.start_m, self.end_m) < SHORTEST_ROUTE_M:
            raise ValueError(f"a route must be at least {SHORTEST_ROUTE_M:g} m long")
        near_m, far_m = ROUTE_CLEARANCE_M, AISLE_M - ROUTE_CLEARANCE_M
        spans = [sorted(ends) for ends in zip(self.start_m, self.end_m, strict=True)]
        sides = [(low, high, size) for (low, high), size in zip(spans, HALL_M, strict=False)]
        in_hall = all(near_m <= low and high <= size - near_m for low, high, size in sides)
        in_aisle = any(high <= far_m or size - far_m <= low for low, high, size in sides)
        if not (in_hall and in_aisle):
            raise ValueError(f"both ends of a route must be {near_m:g} to {far_m:g} m from the same wall")
        return self


class WallStations(Settings):
    """Base stations drawn from the site's seed, each on the next wall round and facing the hall."""

    count: Annotated[int, Field(ge=1, le=MOST_STATIONS)] = 2
    height_m: tuple[Height, Height] = (4.0, 8.0)  # the range to draw from
    downtilt_deg: tuple[Angle, Angle] = (5.0, 25.0)
    turn_deg: tuple[Angle, Angle] = (-20.0, 20.0)  # anticlockwise from the wall's normal
    blocked_share: tuple[Share, Share] | None = None  # redraw a station until this share has no line of sight

    @model_validator(mode="after")
    def _ranges_rise(self) -> Self:
        ranges = self.height_m, self.downtilt_deg, self.turn_deg, self.blocked_share or (0, 1)
        if any(low > high for low, high in ranges):
            raise ValueError("give each range as [lowest, highest]")
        return self


PAPER_ROUTES = (Route(start_m=(39, 35), end_m=(21, 35)),)
PAPER_STATIONS = (
    BaseStation(name="bs1", tx_set=1, position_m=(6, 30, 8)),
    BaseStation(name="bs2", tx_set=2, position_m=(30, 6, 8)),
)


class Factory(Settings):
    seed: NonNegativeInt = 0
    trajectories: Annotated[int, Field(ge=1, le=1000)] = 1
    frames: Annotated[int, Field(ge=2)] | None = None  # at most; None is the whole route
    camera_px: Annotated[int, Field(ge=16, le=2048)] = 360  # the side of each of the six cameras
    routes: Annotated[tuple[Route, ...], Field(min_length=1)] = PAPER_ROUTES  # trajectories take turns
    random_routes: Annotated[int, Field(ge=1, le=1000)] | None = None  # drawn from the seed, for `routes`
    base_stations: Annotated[tuple[BaseStation, ...], Field(min_length=1, max_length=MOST_STATIONS)] = (
        PAPER_STATIONS
    )
    wall_stations: WallStations | None = None  # in place of `base_stations`
    moving_vehicles: Annotated[int, Field(ge=0, le=8)] = 4  # besides the user's
    parked_vehicles: Annotated[int, Field(ge=0, le=4)] = 1
    rotating_arms: Annotated[int, Field(ge=0, le=5)] = 4
    idle_arms: Annotated[int, Field(ge=0, le=2)] = 1

    @model_validator(mode="after")
    def _given_or_drawn(self) -> Self:
        if self.random_routes and self.routes != PAPER_ROUTES:
            raise ValueError("give `routes` or `random_routes`, not both")
        if self.wall_stations and self.base_stations != PAPER_STATIONS:
            raise ValueError("give `base_stations` or `wall_stations`, not both")
        return self

    @model_validator(mode="after")
    def _stations_are_distinct_and_indoors(self) -> Self:
        stations = self.base_stations
        for station in stations:
            position_m = station.position_m or (0, 0, 0)
            if not all(0 < value < size for value, size in zip(position_m, HALL_M, strict=True)):
                raise ValueError(f"base station {station.name} needs a position_m inside the {HALL_M} m hall")
        names, numbers = {one.name for one in stations}, {(one.tx_set, one.tx) for one in stations}
        if min(len(names), len(numbers)) < len(stations):
            raise ValueError("each base station needs its own name, and its own tx_set or tx")
        return self


class Rendering(Settings):
    noise_levels: Annotated[float, Field(ge=0, le=25)] = 2.0  # standard deviation, out of 255


class Scanning(Settings):
    scanners: tuple[GridSide, GridSide] = (3, 2)  # under the ceiling, along x and y
    rays_per_scanner: Annotated[int, Field(ge=100, le=5_000_000)] = 50_000
    range_noise_m: NonNegativeFloat = 0.02  # standard deviation
    omitted_classes: tuple[str, ...] = ("vehicle", "arm")  # left out even where they stand still

    @model_validator(mode="after")
    def _fits_in_memory(self) -> Self:
        if math.prod(self.scanners) * self.rays_per_scanner > MOST_SCAN_RAYS:
            raise ValueError(f"all scanners together may cast at most {MOST_SCAN_RAYS:,} rays")
        return self


class Tracing(Settings):
    frequency_hz: PositiveFloat = 28e9
    max_interactions: Annotated[int, Field(ge=1, le=8)] = 3  # reflections, and one diffraction at most
    rays_per_station: Annotated[int, Field(ge=100, le=1_000_000)] = 10_000  # and as many from the user
    search_interval: Annotated[int, Field(ge=1, le=64)] = 16  # the most frames between two shots of rays
    diffraction: bool = True
    materials: dict[RadioMaterial, RadioMaterial] = Field({})  # replacements, such as {concrete: brick}
    kept_paths: Annotated[int, Field(ge=1)] = 25  # the strongest of each link


def trajectory_names(factory: Factory) -> list[str]:
    return [f"{index:03d}" for index in range(factory.trajectories)]

"""The paper's factory as a site: its description, and a scene per trajectory."""

from pathlib import Path

import numpy as np

from pipeline_lib.formats.raw_site import write_description
from pipeline_lib.formats.site_description import SiteDescription
from pipeline_lib.geometry.devices import Calibration, Camera
from pipeline_lib.geometry.scene import Scene
from pipeline_lib.simulation.factory.deployment import base_stations, route
from pipeline_lib.simulation.factory.equipment import ANTENNA_HEIGHT_M, ARM, CART, CLASSES, TRUCK
from pipeline_lib.simulation.factory.floor_plan import floor_plan
from pipeline_lib.simulation.factory.traffic import FRAME_RATE_HZ, drive_trucks, drive_user, turn_arm
from pipeline_lib.simulation.settings import HALL_M, Factory, trajectory_names
from pipeline_lib.simulation.site_files import write_trajectory

CAMERA_ROWS, CAMERA_COLUMNS = 2, 3
CAMERA_HEIGHT_M = 19.5


def lay_out_factory(factory: Factory, folder: Path) -> None:
    """Write `site.yaml`, and `scene.npz` and `positions.csv` under `trajectories/<name>/`."""
    write_description(factory_description(factory), folder / "site.yaml")
    for index, name in enumerate(trajectory_names(factory)):
        write_trajectory(factory_scene(factory, index), folder / "trajectories" / name)


def factory_description(factory: Factory) -> SiteDescription:
    grid = [
        [_camera(row, column, factory.camera_px) for column in range(CAMERA_COLUMNS)]
        for row in range(CAMERA_ROWS)
    ]
    return SiteDescription(
        simulated_by="Beamsight's factory, traced with Sionna RT",
        frame_rate_hz=FRAME_RATE_HZ,
        bounds_m=((0, 0, 0), HALL_M),
        base_stations=base_stations(
            factory, (factory_scene(factory, i) for i in range(factory.trajectories))
        ),
        cameras=tuple(camera for row in grid for camera in row),
        camera_grid=tuple(tuple(camera.name for camera in row) for row in grid),
        mask_values={name: value for value, name in enumerate(CLASSES)},
    )


def factory_scene(factory: Factory, trajectory: int) -> Scene:
    """The site's `trajectory`-th scene, counted from 0, which does not depend on how many there are."""
    site_random = np.random.default_rng([factory.seed, 0])
    random = np.random.default_rng([factory.seed, 1, trajectory])
    plan = floor_plan(factory, site_random)
    user = drive_user(route(factory, trajectory), factory.frames, random)
    frames = len(user.centre_m)
    moving = [CART.body("user", user.poses(), site_random)]
    for number, spot in enumerate(plan.rotating_arms):
        moving.append(ARM.body(f"rotating_arm_{number}", turn_arm(spot, frames, random).poses(), site_random))
    for number, truck in enumerate(drive_trucks(user, factory.moving_vehicles, random)):
        moving.append(TRUCK.body(f"truck_{number}", truck.poses(), random))
    antenna_m = np.column_stack([user.centre_m, np.full(frames, ANTENNA_HEIGHT_M)])
    return Scene((*plan.fixed, *moving), np.arange(frames), antenna_m, np.asarray(user.heading_deg))


def _camera(row: int, column: int, size_px: int) -> Camera:
    """Looks straight down, and sees exactly its square of the floor."""
    side_m = HALL_M[0] / CAMERA_COLUMNS
    focal_px = size_px * CAMERA_HEIGHT_M / side_m
    calibration = Calibration(
        position_m=((column + 0.5) * side_m, HALL_M[1] - (row + 0.5) * side_m, CAMERA_HEIGHT_M),
        size_px=(size_px, size_px),
        focal_px=(focal_px, focal_px),
    )
    return Camera(name=f"cam{row * CAMERA_COLUMNS + column + 1}", calibration=calibration)

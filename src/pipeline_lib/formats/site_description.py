"""What `site.yaml` holds."""

from typing import Literal

from pydantic import NonNegativeInt, PositiveFloat, PositiveInt

from pipeline_lib.geometry.devices import BaseStation, Camera
from pipeline_lib.settings import Settings, Vector

MaskValue = NonNegativeInt | tuple[NonNegativeInt, NonNegativeInt, NonNegativeInt]


class FilePatterns(Settings):
    """`scan` and `trajectories` are relative to the site's folder, the rest to a trajectory's."""

    scan: str = "scan.*"
    trajectories: str = "trajectories/*"
    positions: str = "positions.csv"
    images: str = "images/{camera}/{frame}.*"
    masks: str = "masks/{camera}/{frame}.*"
    rays: str = "rays"
    sweeps: str = "sweeps.csv"


class SiteDescription(Settings):
    format_version: Literal[1] = 1
    simulated_by: str | None = None
    frame_rate_hz: PositiveFloat = 20.0
    bounds_m: tuple[Vector, Vector] | None = None  # lowest and highest corner
    base_stations: tuple[BaseStation, ...] = ()
    user_orientation_deg: Vector = (0.0, 0.0, 0.0)  # on the vehicle, whose heading adds to the yaw
    receivers: Literal["user", "route", "grid"] = "user"
    rx_set: PositiveInt | None = None
    ray_frame_offset: int = 0
    cameras: tuple[Camera, ...] = ()
    camera_grid: tuple[tuple[str, ...], ...] = ()  # rows of camera names, as seen from above
    mask_values: dict[str, MaskValue] = {}  # class name to its grey level, palette index or colour
    files: FilePatterns = FilePatterns()

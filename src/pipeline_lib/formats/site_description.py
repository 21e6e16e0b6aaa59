"""What `site.yaml` holds."""

from collections import Counter
from collections.abc import Hashable, Iterable
from typing import Annotated, Any, Literal, Self

from pydantic import (
    BeforeValidator,
    Field,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    ValidationInfo,
    field_validator,
    model_validator,
)

from pipeline_lib.formats.file_patterns import EXPRESSIONS, PLACEHOLDER
from pipeline_lib.geometry.devices import BaseStation, Camera
from pipeline_lib.settings import Settings, Vector

MaskValue = NonNegativeInt | tuple[NonNegativeInt, NonNegativeInt, NonNegativeInt]
FrameOffset = Annotated[int, Field(gt=-(10**9), lt=10**9)]
DEEPSENSE_FRAME_RATE_HZ = 10.0
MAX_WILDCARDS = 4  # in one name: matching time grows as a power of their number


class FilePatterns(Settings):
    """`scan` and `trajectories` are relative to the site's folder, the rest to a trajectory's."""

    scan: str = "scan.*"
    trajectories: str = "trajectories/*"
    positions: str = "positions.csv"
    images: str = "images/{camera}/*{frame}.*"
    masks: str = "masks/{camera}/*{frame}.*"
    rays: str = "rays"
    sweeps: str = "sweeps.csv"

    def is_chosen(self, key: str) -> bool:
        """A pattern of the user's own must fit something, whereas a default need not."""
        return getattr(self, key) not in ("", FilePatterns.model_fields[key].default)

    @field_validator("*")
    @classmethod
    def _usable(cls, pattern: str, info: ValidationInfo) -> str:
        pattern = pattern.replace("\\", "/")
        if pattern.startswith("/") or pattern[1:2] == ":":
            raise ValueError("the path is absolute. Give it relative to the folder")
        per_frame = info.field_name in ("images", "masks")
        if per_frame and pattern and "{frame}" not in pattern:
            raise ValueError("the pattern has no {frame}. Put {frame} where the frame number stands")
        for part in pattern.split("/"):
            wildcards = PLACEHOLDER.findall(part)
            named = [wildcard for wildcard in wildcards if wildcard.startswith("{")]
            if set(named) - (set(EXPRESSIONS) if per_frame else set()):
                allowed = "*, {camera} and {frame}" if per_frame else "*"
                raise ValueError(f"`{part}` has an unknown placeholder. Use only {allowed}")
            if len(wildcards) > MAX_WILDCARDS or len(named) > len(set(named)):
                raise ValueError(f"`{part}` repeats a placeholder or has over {MAX_WILDCARDS}. Simplify it")
        return pattern


class Origin(Settings):
    """The point on the Earth (WGS 84) where x, y and z are zero."""

    latitude_deg: Annotated[float, Field(ge=-90, le=90)]
    longitude_deg: Annotated[float, Field(ge=-180, le=180)]
    altitude_m: float | None = None


class PositionOptions(Settings):
    """What a positions table may leave unsaid."""

    height_m: float | None = None
    origin: Origin | None = None
    heading_from: Literal["x", "north"] | None = None


class SweepOptions(Settings):
    """What a sweep table may leave unsaid."""

    power_unit: Annotated[Literal["linear", "db"], BeforeValidator(lambda unit: str(unit).lower())] | None = (
        None
    )
    first_beam: Literal[0, 1] | None = None


class DeepSense(Settings):
    scenario: PositiveInt
    form: Literal["arrays", "download", "matlab"] | None = None  # by default, the first of these found
    first_beam: NonNegativeInt = 0
    beam_step: PositiveInt = 1  # keep every so many beams, from the first on


class SiteDescription(Settings):
    format_version: Literal[1] = 1
    simulated_by: str | None = None
    frame_rate_hz: PositiveFloat = 20.0
    bounds_m: tuple[Vector, Vector] | None = None  # lowest and highest corner
    base_stations: tuple[BaseStation, ...] = ()
    user_orientation_deg: Vector = (0.0, 0.0, 0.0)  # on the vehicle, whose heading adds to the yaw
    receivers: Literal["user", "route", "grid"] = "user"
    rx_set: PositiveInt | None = None
    rx: PositiveInt | None = None  # the user's point, where each frame has several
    ray_frame_offset: FrameOffset = 0  # added to the export's frame numbers
    image_frame_offset: FrameOffset = 0  # added to the numbers of images and masks
    allow_gaps: bool = False  # frame numbers may skip, and rays may cover only some frames
    position_tolerance_m: PositiveFloat = 0.02  # between the rays' ends and the declared positions
    cameras: tuple[Camera, ...] = ()
    camera_grid: tuple[tuple[str, ...], ...] = ()  # rows of camera names, as seen from above
    mask_values: dict[str, MaskValue] = Field(default={})  # each class's grey level, palette index or colour
    files: FilePatterns = FilePatterns()
    positions: PositionOptions = PositionOptions()
    sweeps: SweepOptions = SweepOptions()
    deepsense: DeepSense | None = None

    @property
    def traced_rx_set(self) -> int:
        """The user's set in files that Beamsight writes."""
        return self.rx_set or max(station.tx_set for station in self.base_stations) + 1

    @property
    def place(self) -> dict[str, Any]:
        """What tells one site from another whose base stations stand alike."""
        keys: Any = {"bounds_m": True, "deepsense": {"scenario"}, "positions": {"origin"}}
        return self.model_dump(mode="json", include=keys)

    @model_validator(mode="before")
    @classmethod
    def _deepsense_defaults(cls, data: Any) -> Any:
        if not (isinstance(data, dict) and data.get("deepsense")):
            return data
        station = BaseStation(name="unit1", tx_set=1)
        return {"frame_rate_hz": DEEPSENSE_FRAME_RATE_HZ, "base_stations": (station,)} | data

    @field_validator("bounds_m")
    @classmethod
    def _ordered(cls, bounds_m: tuple[Vector, Vector] | None) -> tuple[Vector, Vector] | None:
        if bounds_m and any(low >= high for low, high in zip(*bounds_m, strict=True)):
            raise ValueError("the first corner is not below the second on every axis. Give the lowest first")
        return bounds_m

    @field_validator("base_stations", mode="before")
    @classmethod
    def _numbered_in_order(cls, stations: Any) -> Any:
        """A measured site has no numbers of InSite's to give."""
        if not isinstance(stations, list | tuple):
            return stations
        return [
            {"tx_set": number} | station if isinstance(station, dict) else station
            for number, station in enumerate(stations, start=1)
        ]

    @field_validator("base_stations")
    @classmethod
    def _distinct_stations(cls, stations: tuple[BaseStation, ...]) -> tuple[BaseStation, ...]:
        _refuse_repeats("the name", (station.name.casefold() for station in stations))
        _refuse_repeats("(tx_set, tx)", ((station.tx_set, station.tx) for station in stations))
        return stations

    @field_validator("cameras")
    @classmethod
    def _distinct_cameras(cls, cameras: tuple[Camera, ...]) -> tuple[Camera, ...]:
        _refuse_repeats("the name", (camera.name for camera in cameras))
        return cameras

    @field_validator("mask_values")
    @classmethod
    def _distinct_values(cls, values: dict[str, MaskValue]) -> dict[str, MaskValue]:
        _refuse_repeats("the value", values.values())
        return values

    @field_validator("camera_grid")
    @classmethod
    def _rectangular(cls, grid: tuple[tuple[str, ...], ...]) -> tuple[tuple[str, ...], ...]:
        _refuse_repeats("the camera", (name for row in grid for name in row))
        if len({len(row) for row in grid}) > 1 or () in grid:
            raise ValueError("the rows differ in length or are empty. Give each the same number of cameras")
        return grid

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        placed = {name for row in self.camera_grid for name in row}
        unknown = placed - {camera.name for camera in self.cameras}
        if self.cameras and unknown:
            names = ", ".join(sorted(unknown))
            raise ValueError(
                f"`camera_grid` names {names}, which `cameras` lacks. Use the same names in both"
            )
        if self.rx and self.receivers != "user":
            raise ValueError(f"the points of a {self.receivers} are its frames. Remove `rx`")
        if self.deepsense and (len(self.base_stations) != 1 or self.receivers != "user"):
            raise ValueError("a DeepSense site has one base station and one user. Remove the other settings")
        return self


def _refuse_repeats(what: str, values: Iterable[Hashable]) -> None:
    for value, count in Counter(values).items():
        if count > 1:
            raise ValueError(f"{what} {value} appears {count} times. Use each once")

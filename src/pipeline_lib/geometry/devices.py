"""Where a site's base stations and cameras are, as users declare them."""

from typing import Annotated

from pydantic import Field, PositiveFloat, PositiveInt

from pipeline_lib.settings import Settings, Vector


class BaseStation(Settings):
    """The array lies in the local x-y plane. `tx_set` and `tx` are InSite's numbers for it."""

    name: str
    tx_set: PositiveInt
    tx: PositiveInt = 1
    position_m: Vector | None = None
    orientation_deg: Vector = (0.0, 0.0, 0.0)


class Calibration(Settings):
    """A pinhole that looks along local -z with +y up in the image, as in Blender.

    With no rotation it looks straight down, with site +x to the right. Pixel coordinates and
    distortion follow OpenCV: the centre of the top-left pixel is (0, 0).
    """

    position_m: Vector
    orientation_deg: Vector = (0.0, 0.0, 0.0)
    size_px: tuple[PositiveInt, PositiveInt]  # width, height
    focal_px: tuple[PositiveFloat, PositiveFloat]
    centre_px: tuple[float, float] | None = None
    distortion: Annotated[tuple[float, ...], Field(max_length=14)] = ()


class Camera(Settings):
    name: str
    calibration: Calibration | None = None

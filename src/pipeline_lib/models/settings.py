from typing import Literal

from pydantic import NonNegativeInt, PositiveFloat, PositiveInt

from pipeline_lib.settings import Settings


class Model(Settings):
    name: Literal["geometry", "paper"] = "geometry"  # of the main job
    window: PositiveInt = 16
    horizon: NonNegativeInt = 8
    short_windows: bool = False  # also predict where a pass has had fewer than `window` frames
    positions: Literal["site", "station"] = "site"
    cameras: bool = True
    scan: bool = True
    frequency_hz: PositiveFloat | None = 28e9  # geometry only; None leaves out the phases of paths
    mask_px: tuple[PositiveInt, PositiveInt] = (336, 224)  # width, height
    lstm_width: PositiveInt = 256

    @property
    def spans_time(self) -> bool:
        return self.window > 1 or self.horizon > 0

from typing import Literal

from pydantic import NonNegativeInt, PositiveInt

from pipeline_lib.settings import Settings


class Model(Settings):
    window: PositiveInt = 16
    horizon: NonNegativeInt = 8
    positions: Literal["site", "station"] = "site"
    cameras: bool = True
    scan: bool = True
    mask_px: tuple[PositiveInt, PositiveInt] = (336, 224)  # width, height
    lstm_width: PositiveInt = 256

    @property
    def spans_time(self) -> bool:
        return self.window > 1 or self.horizon > 0

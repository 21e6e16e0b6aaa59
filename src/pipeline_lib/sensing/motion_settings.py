"""Settings of the dynamic masks."""

from typing import Annotated, Literal, Self

from pydantic import Field, PositiveInt, model_validator

from pipeline_lib.settings import Settings


class Motion(Settings):
    test: Literal["persistence", "ljung_box"] = "persistence"
    window: Annotated[int, Field(ge=3, le=255)] = 16  # the paper's l, in frames
    speck_ratio: Annotated[float, Field(ge=0, lt=1)] = 0.1  # Algorithm 2's mu
    min_change_px: PositiveInt = 1  # persistence only: the least lasting change that counts as motion
    lags: PositiveInt = 4  # ljung_box only: the paper's m
    significance: Annotated[float, Field(gt=0, lt=1)] = 0.15  # ljung_box only: the paper's alpha

    @model_validator(mode="after")
    def _lags_fit_the_window(self) -> Self:
        if self.test == "ljung_box" and self.lags > self.window - 2:
            raise ValueError(f"{self.lags} lags need a window of at least {self.lags + 2} frames")
        return self

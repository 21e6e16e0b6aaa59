"""The `radio` section of the config."""

from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, ValidationInfo, field_validator, model_validator

from pipeline_lib.settings import ExpandedPath, Settings

MAX_BEAMS = 4096


def _not_a_flag(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("should be a whole number, not true or false")
    return value


Count = Annotated[int, Field(ge=1), BeforeValidator(_not_a_flag)]


class Sector(Settings):
    """Beams at even angles from broadside toward local x, as much hardware has them."""

    beams: Annotated[Count, Field(le=MAX_BEAMS)]
    first_deg: Annotated[float, Field(ge=-90, le=90)] = -45
    last_deg: Annotated[float, Field(ge=-90, le=90)] = 45


class Array(Settings):
    """A planar array with half-wavelength spacing, and its codebook. Pairs are along local x, then y."""

    shape: tuple[Count, Count]
    oversampling: tuple[Count, Count] = (1, 1)
    sector: Sector | None = None
    codebook_file: ExpandedPath | None = None
    hardware_weights: bool = False  # the file holds what the hardware loads, the conjugate of Eq. 5's w

    @property
    def elements(self) -> int:
        return self.shape[0] * self.shape[1]

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if self.elements * self.oversampling[0] * self.oversampling[1] > MAX_BEAMS:
            raise ValueError(f"shape and oversampling give more than the limit of {MAX_BEAMS} beams")
        if self.codebook_file is not None and self.oversampling != (1, 1):
            raise ValueError("oversampling applies to the DFT codebook, not to a codebook_file")
        if self.sector and (self.codebook_file or self.oversampling != (1, 1)):
            raise ValueError("a sector is a codebook of its own. Remove oversampling and codebook_file")
        if self.codebook_file is None and self.hardware_weights:
            raise ValueError("hardware_weights describes a codebook_file, and none is given")
        return self


class Radio(Settings):
    base_station: Array = Array(shape=(8, 8))
    user: Array = Array(shape=(2, 2))
    subcarriers: Annotated[Count, Field(le=65536)] = 512  # K
    taps: Annotated[Count, Field(le=16384)] = 128  # N
    sample_period_s: Annotated[float, Field(gt=0, le=1e-3)] = 10e-9  # Ts
    roll_off: Annotated[float, Field(ge=0, le=1)] = 0.1
    noise_dbm: Annotated[float, Field(ge=-300, le=300)] = -87.0
    max_paths: Annotated[Count, Field(le=1000)] = 25
    leading_pairs: Count = 8

    @field_validator("base_station", "user", mode="before")
    @classmethod
    def _keep_default_shape(cls, given: Any, info: ValidationInfo) -> Any:
        default = cls.model_fields[str(info.field_name)].default
        return {"shape": default.shape, **given} if isinstance(given, dict) else given

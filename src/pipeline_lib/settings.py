"""The base of every settings model. Such modules import nothing heavy: Snakemake loads them to plan."""

from pydantic import BaseModel, ConfigDict

Vector = tuple[float, float, float]


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, coerce_numbers_to_str=True)

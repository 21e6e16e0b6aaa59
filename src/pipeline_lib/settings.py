"""The base of every settings model. Such modules import nothing heavy: Snakemake loads them to plan."""

import os
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict

Vector = tuple[float, float, float]
ExpandedPath = Annotated[Path, AfterValidator(lambda path: Path(os.path.expandvars(path)).expanduser())]


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, coerce_numbers_to_str=True)

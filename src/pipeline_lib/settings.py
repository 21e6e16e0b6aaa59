"""The base of every settings model. Such modules import nothing heavy: Snakemake loads them to plan."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict

Vector = tuple[float, float, float]
ExpandedPath = Annotated[Path, AfterValidator(lambda path: Path(os.path.expandvars(path)).expanduser())]


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, coerce_numbers_to_str=True)

    def listed_paths(self) -> Iterator[Path]:
        """The paths that it holds, at any depth."""
        for _, value in self:
            for each in value if isinstance(value, tuple) else [value]:
                if isinstance(each, Settings):
                    yield from each.listed_paths()
                elif isinstance(each, Path):
                    yield each

"""The workflow's config, validated once before any job starts."""

from collections.abc import Mapping
from functools import reduce
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, NonNegativeInt, StringConstraints, model_validator

from pipeline_lib.evaluation.settings import Evaluation
from pipeline_lib.formats.yaml_file import merged, read_yaml, validated
from pipeline_lib.models.settings import Model
from pipeline_lib.radio.settings import Radio
from pipeline_lib.semantics.settings import Semantics
from pipeline_lib.sensing.motion_settings import Motion
from pipeline_lib.sensing.object_settings import Objects
from pipeline_lib.sensing.settings import Segmentation
from pipeline_lib.sensing.voxel_settings import Voxels
from pipeline_lib.settings import ExpandedPath, Settings
from pipeline_lib.simulation.blender.settings import BlendSite
from pipeline_lib.simulation.settings import Factory, Rendering, Scanning, Tracing
from pipeline_lib.training.settings import Finetuning, Flaws, GeometryTraining, Split, Training

DEFAULT_CONFIG = Path("config/config.yaml")
SEEDS_PER_DRAW = 1_000_000

# A site's name becomes part of file paths.
SiteName = Annotated[str, StringConstraints(pattern=r"^\w[\w .+-]*$", max_length=100)]


class SiteEntry(Settings):
    role: Literal["source", "target", "both"] = "source"  # `both` is a source for all but itself
    path: ExpandedPath | None = None
    description: dict[str, Any] = Field({})  # keys of site.yaml, which win over the file's
    factory: Factory | None = None
    blend: BlendSite | None = None

    @model_validator(mode="after")
    def _has_one_origin(self) -> Self:
        if sum(origin is not None for origin in (self.path, self.factory, self.blend)) != 1:
            raise ValueError("a site needs exactly one of `path`, `factory` and `blend`")
        if self.description and self.path is None:
            raise ValueError("`description` goes with `path`; a generated site describes itself")
        return self


class Config(Settings):
    seed: NonNegativeInt = 0
    site_draw: NonNegativeInt = 0  # another value gives every factory another seed
    sites: dict[SiteName, SiteEntry] = Field({})
    rendering: Rendering = Rendering()
    scanning: Scanning = Scanning()
    tracing: Tracing = Tracing()
    target_tracing: Tracing | None = None  # in place of `tracing`, at the targets
    target_flaws: Flaws = Flaws()
    segmentation: Segmentation = Segmentation()
    motion: Motion = Motion()
    objects: Objects = Objects()
    voxels: Voxels = Voxels()
    radio: Radio = Radio()
    channel_subcarriers: tuple[NonNegativeInt, ...] | None = None
    model: Model = Model()
    split: Split = Split()
    pretrain: Training = Training()
    finetune: Finetuning = Finetuning()
    geometry: GeometryTraining = GeometryTraining()
    semantics: Semantics = Semantics()
    evaluation: Evaluation = Evaluation()

    def tracing_of(self, site: str) -> Tracing:
        return (self.target_tracing if self.sites[site].role == "target" else None) or self.tracing

    def flaws_of(self, site: str) -> Flaws:
        return self.target_flaws if self.sites[site].role == "target" else Flaws()

    def drawn_factory(self, site: str) -> Factory:
        factory = self.sites[site].factory
        assert factory
        return factory.model_copy(update={"seed": factory.seed + self.site_draw * SEEDS_PER_DRAW})


def load_config(*paths: Path, overrides: Mapping[str, Any] | None = None) -> Config:
    """The config in one or more files, of which later ones win, and `overrides` over all."""
    data: dict[str, Any] = reduce(merged, [*map(read_yaml, paths), overrides or {}], {})
    alone = len(paths) == 1 and not overrides
    return validated(
        Config,
        data,
        paths[0] if alone else ", ".join([*map(str, paths), *(["--config"] if overrides else [])]),
    )

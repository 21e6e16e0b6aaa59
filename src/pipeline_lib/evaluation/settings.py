"""Which runs a study compares."""

from itertools import product
from pathlib import Path
from typing import Annotated, Literal, get_args

from pydantic import Field, NonNegativeInt

from pipeline_lib.settings import Settings
from pipeline_lib.training.settings import LabelFraction, PreparedSite, SplitMethod

PaperModel = Literal["paper", "scratch", "one_source", "no_cameras", "no_scan", "position_only"]
GeometryModel = Literal["geometry", "geometry_no_cameras", "geometry_no_scan"]
ModelName = Literal[GeometryModel, PaperModel]
ABLATIONS = {
    "no_cameras": {"cameras": False},
    "no_scan": {"scan": False},
    "position_only": {"cameras": False, "scan": False},
    "geometry_no_cameras": {"cameras": False},
    "geometry_no_scan": {"scan": False},
}


class Run(Settings):
    model: ModelName
    split: SplitMethod
    label_fraction: LabelFraction
    seed: NonNegativeInt


class FinishedRun(Settings):
    run: Run
    predictions: Path
    figures: Path


class Evidence(Settings):
    """A trajectory's files that evaluation alone may read. Only a simulated site has the last two."""

    rays: Path | None = None
    static_rays: Path | None = None
    static_blockage: Path | None = None


class Scoring(Settings):
    """The files from which a target is scored."""

    target: PreparedSite
    evidence: tuple[Evidence, ...]  # of each trajectory
    sources: tuple[PreparedSite, ...]
    runs: tuple[FinishedRun, ...]


class Runs(Settings):
    """Every combination of these."""

    models: Annotated[tuple[ModelName, ...], Field(min_length=1)] = ("geometry", "paper", "scratch")
    splits: Annotated[tuple[SplitMethod, ...], Field(min_length=1)] = ("trajectory",)
    label_fractions: Annotated[tuple[LabelFraction, ...], Field(min_length=1)] = (0, 0.03, 0.3)
    seeds: Annotated[tuple[NonNegativeInt, ...], Field(min_length=1)] = (0,)


class Evaluation(Settings):
    runs: Annotated[tuple[Runs, ...], Field(min_length=1)] = (Runs(),)
    extended_runs: tuple[Runs, ...] = (
        Runs(label_fractions=(0, 0.01, 0.03, 0.1, 0.3), seeds=(0, 1, 2)),
        Runs(models=get_args(ModelName), label_fractions=(0, 0.3)),
        Runs(splits=("random",)),
    )

    def each_run(self, extended: bool) -> list[Run]:
        runs = [
            Run(model=model, split=split, label_fraction=fraction, seed=seed)
            for grid in self.runs + (self.extended_runs if extended else ())
            for model, split, fraction, seed in product(
                grid.models, grid.splits, grid.label_fractions, grid.seeds
            )
            if fraction or model != "scratch"
        ]
        return list(dict.fromkeys(runs))

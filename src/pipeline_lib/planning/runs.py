"""Where a study's runs lie, and which files score them."""

from pathlib import Path

from pipeline_lib.evaluation.settings import Evidence, FinishedRun, Run, Scoring
from pipeline_lib.planning import paths
from pipeline_lib.planning.sites import GeneratedSite, PlannedSite
from pipeline_lib.planning.study import Study


def run_folder(site: str, run: Run) -> Path:
    fraction = f"{run.label_fraction:.12f}".rstrip("0").rstrip(".")
    return Path(paths.RUN.format(site=site, fraction=fraction, **run.model_dump()))


def finished_runs(study: Study, site: str, extended: bool) -> list[FinishedRun]:
    folders = {run: run_folder(site, run) for run in study.config.evaluation.each_run(extended)}
    return [
        FinishedRun(run=run, predictions=folder / "predictions.parquet", figures=folder / "figures.json")
        for run, folder in folders.items()
    ]


def scoring(study: Study, name: str, extended: bool) -> Scoring:
    site, sources = study.sites[name], study.sources_key(name)
    return Scoring(
        target=study.prepared(site, sources, study.config.model.name),
        evidence=tuple(_evidence(site, trajectory) for trajectory in site.trajectories),
        sources=tuple(study.prepared(each, sources, "position_only") for each in study.source_sets[sources]),
        runs=tuple(finished_runs(study, name, extended)),
    )


def _evidence(site: PlannedSite, trajectory: str) -> Evidence:
    files = {"rays": paths.RAYS} if site.has("rays", trajectory) else {}
    if isinstance(site, GeneratedSite):
        files |= {"static_rays": paths.STATIC_RAYS, "static_blockage": paths.STATIC_BLOCKAGE}
    return Evidence(**paths.filled(files, site=site.name, trajectory=trajectory))

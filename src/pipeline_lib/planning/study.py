"""Which sites a result is made from, and which of their files."""

import hashlib
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, get_args

from pipeline_lib.config import Config
from pipeline_lib.errors import InputError, InputErrors
from pipeline_lib.evaluation.settings import ABLATIONS, GeometryModel
from pipeline_lib.models.settings import Model
from pipeline_lib.planning import paths
from pipeline_lib.planning.sites import KINDS, PlannedSite, SuppliedSite, planned_site
from pipeline_lib.training.compatibility import check_frame_rates, check_grid
from pipeline_lib.training.settings import PreparedSite, PreparedTrajectory, Training

# What each predictor reads of the cameras, and of the scan.
SENSED_FILES = {
    "paper": ({"masks": paths.DYNAMIC_MASKS}, {"voxels": paths.VOXELS}),
    "geometry": ({"objects": paths.OBJECTS}, {"surfaces": paths.SURFACES}),
}


class Study:
    def __init__(self, config: Config) -> None:
        self.config = config
        self.sites = {name: planned_site(name, entry) for name, entry in config.sites.items()}
        self._source_names = sorted(name for name, entry in config.sites.items() if entry.role != "target")
        self.targets = [name for name, entry in config.sites.items() if entry.role != "source"]

    def sources_key(self, target: str) -> str:
        """Names the set of sources that `target` learns from, which never holds the target itself."""
        return _key(self._sources_without(target))

    @cached_property
    def source_sets(self) -> dict[str, list[PlannedSite]]:
        sets = {tuple(self._sources_without(name)) for name in self.sites}
        return {_key(list(names)): [self.sites[name] for name in names] for names in sets if names}

    def sites_behind(self, target: str) -> list[PlannedSite]:
        """Its sources, and then the target itself."""
        return [self.sites[name] for name in (*self._sources_without(target), target)]

    @property
    def timing(self) -> Model:
        """All that decides which links are predicted."""
        return Model(**self.config.model.model_dump(include={"window", "horizon", "short_windows"}))

    def model_settings(self, model: str) -> Model:
        name = "geometry" if is_geometry(model) else "paper"
        return self.config.model.model_copy(update={"name": name, **ABLATIONS.get(model, {})})

    def training(self, model: str, stage: Literal["pretrain", "finetune"]) -> Training:
        training: Training = getattr(self.config, stage)
        if not is_geometry(model):
            return training
        own = {key: getattr(self.config.geometry, f"{stage}_{key}") for key in ("epochs", "learning_rate")}
        return training.model_copy(update=own)

    def pretraining_sites(self, sources: str, model: str) -> list[PlannedSite]:
        return self.source_sets[sources][: 1 if model == "one_source" else None]

    def uses_cameras(self, sources: str, model: str = "paper") -> bool:
        sites = self.pretraining_sites(sources, model)
        has_images = (site.has("images", name) for site in sites for name in site.trajectories)
        return self.model_settings(model).cameras and any(has_images)

    def uses_scans(self, sources: str, model: str) -> bool:
        sites = self.pretraining_sites(sources, model)
        is_of_use = is_geometry(model) or any(site.has("scan") for site in sites)
        return self.model_settings(model).scan and is_of_use

    def segmenter_trajectories(self, site: PlannedSite) -> list[str]:
        """Those with masks, less the last of several, on which the maps can then be scored."""
        names = [name for name in site.trajectories if site.has("images", name) and site.has("masks", name)]
        return names[:-1] or names

    def prepared(self, site: PlannedSite, sources: str, model: str = "paper") -> PreparedSite:
        """The files that training reads. Cameras are of no use at a target if no source has them."""
        uses_cameras, flaws = self.uses_cameras(sources, model), self.config.flaws_of(site.name)
        seen, scanned = SENSED_FILES[self.model_settings(model).name]
        trajectories = []
        for name in site.trajectories:
            files = {"track": paths.TRACK, "labels": paths.LABELS}
            if uses_cameras and site.has("images", name):
                files |= seen | {"segmentation_scores": paths.SEGMENTATION_SCORES}
            named = paths.filled(files, sources=sources, site=site.name, trajectory=name)
            trajectories.append(PreparedTrajectory(name=name, flaws=flaws, **named))
        uses_scan = self.uses_scans(sources, model) and site.has("scan")
        named = paths.filled(scanned if uses_scan else {}, site=site.name)
        return PreparedSite(name=site.name, trajectories=tuple(trajectories), **named)

    def preparation_settings(self, sources: str, model: str) -> dict[str, Any]:
        """What a checkpoint records of the stages before training."""
        config, cameras, geometry = self.config, self.uses_cameras(sources, model), is_geometry(model)
        return {
            "radio": config.radio,
            "classes": config.segmentation.classes if cameras else (),
            "segmentation": config.segmentation if cameras else None,
            "motion": config.motion if cameras and not geometry else None,
            "voxels": config.voxels if self.uses_scans(sources, model) and not geometry else None,
            "objects": config.objects if cameras and geometry else None,
        }

    def check_targets(self, command_line: Iterable[str]) -> None:
        """Say why a checkpoint cannot be made, where Snakemake would only miss a rule."""
        asked = [
            path.stem for path in map(Path, command_line) if path.match(paths.PUBLISHED.format(site="*"))
        ]
        for name in asked:
            if name not in self.sites:
                remedy = f"Ask for one of its sites ({', '.join(self.sites)}), or add this one under `sites`"
                raise InputError(
                    paths.PUBLISHED.format(site=name), f"the config has no site named {name}", remedy
                )
        for name in (*asked, *self.targets):
            if not self._sources_without(name):
                raise InputError(f"site {name}", "there is no other site to pretrain on", "Add a source site")

    def check_trainable(self, target: str) -> None:
        """Tell now what would stop the training for `target` once its sites have been prepared."""
        *sources, _ = sites = self.sites_behind(target)
        supplied = {site.name: site.description for site in sites if isinstance(site, SuppliedSite)}
        for name, description in supplied.items():
            check_grid(name, description["receivers"] == "grid", self.config.model)
        check_frame_rates({name: each["frame_rate_hz"] for name, each in supplied.items()}, self.config.model)
        can_segment = self.config.segmentation.weights or any(map(self.segmenter_trajectories, sources))
        if sources and not can_segment and self.uses_cameras(self.sources_key(target)):
            remedy = "Add masks for some frames, set segmentation.weights, or set model.cameras to false"
            raise InputError("sites", "the sources have images, but no class masks to learn from", remedy)

    def survey(self) -> None:
        """List every site's files now, so that what is amiss is told plainly and before any job."""
        config = self.config
        blends = [each.blend.file for each in config.sites.values() if each.blend]
        problems = [
            InputError(path, "there is no such file", "Correct its path in the config")
            for path in (*config.segmentation.listed_paths(), *blends, *config.radio.listed_paths())
            if not path.is_file()
        ]
        for site in self.sites.values():
            try:
                for trajectory in site.trajectories:
                    held = {kind for kind in KINDS if site.has(kind, trajectory)}
                    if not held & {"rays", "positions"}:
                        cause = f"trajectory {trajectory} has neither positions nor InSite exports"
                        problems.append(
                            InputError(site.folder, cause, "Check `path` and the `files` patterns")
                        )
            except InputError as problem:
                problems.append(problem)
        if problems:
            raise InputErrors(problems)

    def _sources_without(self, target: str) -> list[str]:
        return [name for name in self._source_names if name != target]


def is_geometry(model: str) -> bool:
    return model in get_args(GeometryModel)


def _key(names: list[str]) -> str:
    return "sources-" + hashlib.sha256("/".join(names).encode()).hexdigest()[:8]

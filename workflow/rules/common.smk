# The validated config, and the helpers that the rules share.

import atexit
import re
import sys
import time
from contextlib import contextmanager
from pathlib import Path
from typing import get_args

from pipeline_lib.config import DEFAULT_CONFIG, load_config
from pipeline_lib.errors import InputError
from pipeline_lib.evaluation.settings import ModelName, Run
from pipeline_lib.planning import paths
from pipeline_lib.planning.jobs import RawUse, job_params, produced
from pipeline_lib.planning.locations import PACKAGE, SCRIPTS
from pipeline_lib.planning.problems import logged_problems
from pipeline_lib.planning.runs import finished_runs, run_folder, scoring
from pipeline_lib.planning.sites import KINDS
from pipeline_lib.planning.study import Study
from pipeline_lib.training.settings import SplitMethod

ENVIRONMENT = "../envs/environment.yml"
STARTED_S = time.time()


@contextmanager
def plain_errors():
    try:
        yield
    except InputError as problem:
        sys.exit(str(problem))


with plain_errors():
    # A config given on the command line stands alone, so that the demo's sites never join a user's.
    config_files = list(map(Path, workflow.overwrite_configfiles)) or [DEFAULT_CONFIG]
    settings = load_config(*config_files, overrides=workflow.config_settings.config)
    study = Study(settings)
    if workflow.is_main_process:
        study.check_targets(sys.argv[1:])
        study.survey()


def one_of(names):
    return "|".join(map(re.escape, names)) or "(?!)"


def sites_where(condition):
    return one_of(name for name, entry in settings.sites.items() if condition(entry))


wildcard_constraints:
    site=one_of(study.sites),
    trajectory="[^/]+?",
    sources="sources-[0-9a-f]+",
    model=one_of(name for name in get_args(ModelName) if name != "scratch"),
    split=one_of(get_args(SplitMethod)),
    fraction=r"0|0\.[0-9]+",
    seed="[0-9]+",
    scope="(?:extended/)?",


def job(script, *raw, **arguments):
    return job_params(SCRIPTS / f"{script}.py", *raw, **arguments)


def raw(*kinds):
    """The job's own raw files of these kinds: those of its trajectory or, if it has none, of its whole site."""

    def uses(wildcards):
        site = study.sites[wildcards.site]
        names = [wildcards.trajectory] if "trajectory" in wildcards.keys() else site.trajectories
        return [RawUse(site, names if kinds != ("scan",) else [], kinds)]

    return uses


def per_attempt(amount):
    """Each retry asks for that much more."""
    return lambda wildcards, attempt: amount * attempt


def entry(wildcards):
    return settings.sites[wildcards.site]


def ray_table(wildcards):
    has_rays = study.sites[wildcards.site].has("rays", wildcards.trajectory)
    return {"rays": paths.RAYS.format(**wildcards)} if has_rays else {}


def each_with_rays(pattern):
    """An input function: `pattern` for every trajectory of the job's site that has InSite exports."""

    def files(wildcards):
        site = study.sites[wildcards.site]
        return [
            pattern.format(site=site.name, trajectory=t) for t in site.trajectories if site.has("rays", t)
        ]

    return files


def codebook_files():
    return list(settings.radio.listed_paths())


def segmenter_examples(wildcards):
    sites = [] if settings.segmentation.weights else study.source_sets[wildcards.sources]
    uses = [RawUse(site, study.segmenter_trajectories(site), ("images", "masks")) for site in sites]
    return [use for use in uses if use.trajectories]


def prepared_sources(wildcards):
    sites = study.pretraining_sites(wildcards.sources, wildcards.model)
    return [study.prepared(site, wildcards.sources, wildcards.model) for site in sites]


def prepared_target(wildcards):
    site = wildcards.site
    return study.prepared(study.sites[site], study.sources_key(site), wildcards.get("model", "paper"))


def segmenter(wildcards):
    sources = study.sources_key(wildcards.site)
    uses_cameras = study.uses_cameras(sources, wildcards.model)
    return {"segmenter": paths.SEGMENTER.format(sources=sources)} if uses_cameras else {}


def class_maps(wildcards):
    place = {"sources": study.sources_key(wildcards.site), "site": wildcards.site}
    with_masks = [each.name for each in prepared_target(wildcards).trajectories if each.masks]
    return [paths.CLASS_MAPS.format(trajectory=name, **place) for name in with_masks]


def listed_files(*holders):
    return [str(path) for holder in holders for path in holder.listed_paths()]


def checks_of(*targets):
    """Final results wait for these. Training does not, or a check that passes again would repeat it."""
    sites = [site for name in targets for site in study.sites_behind(name)]
    return sorted({paths.CHECKED.format(site=site.name) for site in sites if site.entry.path})


def chosen_split(wildcards):
    return settings.split.model_copy(update={"method": wildcards.split})


def finetuning(wildcards):
    training = study.training(wildcards.model, "finetune")
    return training.model_copy(update={"label_fraction": float(wildcards.fraction)})


def default_run(name):
    """An input function: a file of the run that the config's settings describe."""
    fraction = settings.finetune.label_fraction
    run = Run(
        model=settings.model.name, split=settings.split.method, label_fraction=fraction, seed=settings.seed
    )
    return lambda wildcards: str(run_folder(wildcards.site, run) / name)


def each_target(pattern):
    return lambda wildcards: [pattern.format(site=name, **wildcards) for name in study.targets]


def scoring_of(wildcards):
    return scoring(study, wildcards.site, extended=bool(wildcards.scope))


def all_runs(wildcards):
    return [run for name in study.targets for run in finished_runs(study, name, bool(wildcards.scope))]


def room_folders(_wildcards):
    """The user's own folder is no input: like a raw site, it is tracked by a digest."""
    counts = [] if settings.semantics.path else settings.semantics.rooms.samples_by_count()
    return [f"results/semantics/rooms/{count}" for count in counts]


def own_room_files(_wildcards):
    folder = settings.semantics.path
    return sorted(path for path in folder.rglob("[!.]*") if path.is_file()) if folder else []


def boxed_sites(wildcards):
    """The target's sources that have rays, and then the target, as `geometry` sees them."""
    key, (*sources, target) = study.sources_key(wildcards.site), study.sites_behind(wildcards.site)
    traced = [site for site in sources if any(site.has("rays", name) for name in site.trajectories)]
    return [(site, study.prepared(site, key, "geometry")) for site in (*traced, target)]


def rays_of_boxed_sites(wildcards):
    return [RawUse(site, site.trajectories, ("rays",)) for site, _ in boxed_sites(wildcards)]


def report_template():
    return (PACKAGE / "report/templates/report.html").read_text(encoding="utf-8")


def prepare_run(_log):
    """Name any missing program or library before the first job, if a planned job needs it."""
    if workflow.local_exec:
        # Each finished job leaves this limiter one more wake-up a second, which takes a core in a long study.
        workflow.scheduler.job_rate_limiter = None
    jobs = list(workflow.dag.needrun_jobs())
    with plain_errors():
        if not study.targets and any(job.name in ("all", "write_metrics") for job in jobs):
            raise InputError(
                "config", "no site is a target", "Give one `role: target`, or name a file to make"
            )
        for job in jobs:
            if job.name in ("finetune", "train_from_scratch"):
                study.check_trainable(job.wildcards.site)
        if any(job.name.startswith(("scan_", "render_", "trace_")) for job in jobs):
            from pipeline_lib.simulation.requirements import check_simulator

            check_simulator()
        for site in {job.wildcards.site for job in jobs if job.name in ("lay_out_blend", "render_blend")}:
            from pipeline_lib.simulation.blender.requirements import check_blender

            check_blender(settings.sites[site].blend)


def mark_outdated():
    """Snakemake records a failed job as done and deletes its outputs, so what follows it would pass for new."""
    for job in workflow.dag.needrun_jobs():
        if not all(Path(path).exists() for path in job.input):
            workflow.persistence.started(job)


def tell_problems():
    """Snakemake's account of a failed job is long, so the job's own message goes last."""
    of_checks = logged_problems(Path("logs/check_site"), STARTED_S)  # other jobs would only repeat these
    if problems := of_checks or logged_problems(Path("logs"), STARTED_S):
        atexit.register(print, "", *problems, sep="\n", file=sys.stderr)


def handle_failure(_log):
    mark_outdated()
    tell_problems()

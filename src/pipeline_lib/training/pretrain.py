"""Pretraining on the source sites (Eq. 24)."""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch

from pipeline_lib.models.settings import Model
from pipeline_lib.resume import ResumeFile
from pipeline_lib.training.checkpoint import describe_sites, save_checkpoint
from pipeline_lib.training.compatibility import check_frame_rates
from pipeline_lib.training.examples import Examples
from pipeline_lib.training.loop import fit, held_out_chances
from pipeline_lib.training.predictors import new_network, new_scorer, ready_to_learn
from pipeline_lib.training.settings import PreparedSite, Split, Training
from pipeline_lib.training.splits import split_sources

log = logging.getLogger(__name__)


def pretrain(
    sources: Sequence[PreparedSite],
    model: Model,
    split: Split,
    training: Training,
    seed: int,
    prepared_with: dict[str, Any],
    output: Path,
    resume: ResumeFile,
) -> None:
    """Write the checkpoint. `prepared_with` holds the settings of the earlier stages, which it records."""
    examples = Examples(sources, model)
    sites = describe_sites(examples)
    check_frame_rates({name: site["frame_rate_hz"] for name, site in sites.items()}, model)
    windows, validation_windows = split_sources(examples, split, seed)
    torch.manual_seed(seed)
    network = new_network(examples, len((prepared_with.get("objects") or {}).get("tiers", ())))
    scorer = new_scorer(network, examples, training, prepared_with)
    windows, validation_windows = ready_to_learn(scorer, windows, validation_windows)
    validation = fit(scorer, windows, validation_windows, training, seed, resume)
    log.info("kept epoch %(epoch)d: top-1 %(top1).3f on %(links)d held-out source links", validation)
    settings = {"model": model, "split": split, "pretrain": training}
    description = {
        "settings": {name: value.model_dump(mode="json") for name, value in settings.items()}
        | {"seed": seed},
        "sources": sites,
        "held_out_chances": {"sources": held_out_chances(scorer, validation_windows)},
        "snapshots": validation.pop("snapshots"),
        "pretraining": validation,
        "validation": {name: value for name, value in validation.items() if name != "history"},
    }
    save_checkpoint(output, network, prepared_with | description)
    resume.clear()

"""Checkpoints that describe themselves. They hold tensors and plain values only."""

import hashlib
from importlib.metadata import version
from pathlib import Path
from typing import Any

import torch

from pipeline_lib.errors import InputError
from pipeline_lib.labelling import load_codebook
from pipeline_lib.radio.codebook import Codebook
from pipeline_lib.radio.settings import Radio
from pipeline_lib.sensing.segment_file import KIND as SEGMENTER
from pipeline_lib.sensing.segment_file import TrainedSegmenter, segmenter_from
from pipeline_lib.torch_files import load_torch_file, save_torch_file
from pipeline_lib.training.examples import Examples, Site
from pipeline_lib.training.predictors import NETWORKS, Network
from pipeline_lib.training.views import station_views

KIND = "checkpoint"


def save_checkpoint(path: Path, network: Network, description: dict[str, Any]) -> None:
    weights = {name: value.cpu() for name, value in network.state_dict().items()}
    content = {
        "model": next(name for name, kind in NETWORKS.items() if isinstance(network, kind)),
        "network": network.shape,
        "weights": weights,
        "beamsight_version": version("beamsight"),
    }
    save_torch_file(path, KIND, description | content)


def load_checkpoint(path: Path) -> tuple[Network, dict[str, Any]]:
    """The network, ready to predict, and everything else that the checkpoint says."""
    description = load_torch_file(path, KIND)
    description["settings"]["model"]["name"] = description["model"]  # release 0.1 had only one
    network = NETWORKS[description["model"]](**description["network"])
    network.load_state_dict(description.pop("weights"))
    return network.eval(), description


def carried_along(segmenter: Path | None, radio: Radio) -> dict[str, Any]:
    """What prediction needs from other files, so that a checkpoint works without them."""
    arrays = {"base_station": radio.base_station, "user": radio.user}
    weights = {end: load_codebook(array).weights for end, array in arrays.items() if array.codebook_file}
    return {
        "segmenter": segmenter and load_torch_file(segmenter, SEGMENTER),
        "codebooks": {end: torch.from_numpy(each) for end, each in weights.items()},
    }


def stored_codebooks(description: dict[str, Any]) -> tuple[Codebook, Codebook]:
    radio, stored = Radio(**description["radio"]), description.get("codebooks", {})
    tx, rx = (
        Codebook(array.shape, (stored[end].numpy(),)) if end in stored else load_codebook(array)
        for end, array in (("base_station", radio.base_station), ("user", radio.user))
    )
    return tx, rx


def stored_segmenter(description: dict[str, Any], path: Path) -> TrainedSegmenter | None:
    """None if the predictor uses no cameras."""
    if not description.get("segmentation"):
        return None
    if not description.get("segmenter"):
        cause = "it uses cameras but carries no segmenter, as pretrained ones and those of release 0.1 do not"
        raise InputError(path, cause, "Use a checkpoint that this release wrote to results/finetune")
    description["segmenter"]["settings"]["device"] = "auto"  # this may be another machine
    return segmenter_from(description["segmenter"], path)


def describe_sites(examples: Examples) -> dict[str, dict[str, Any]]:
    """For each site: where its data came from, how its positions are normalised, and digests of its files."""
    return {site.files.name: _describe(site, examples.model.positions) for site in examples.sites}


def _describe(site: Site, positions: str) -> dict[str, Any]:
    origins_m, axes = station_views(site.files.name, site.stations, positions)
    return {
        "simulated_by": site.facts["simulated_by"],
        "label_method": site.facts["method"],
        "frame_rate_hz": site.facts["frame_rate_hz"],
        "place": site.facts.get("place"),
        "outages": site.outages,
        "base_stations": [station.model_dump(mode="json") for station in site.stations],
        "normalisation": {"origins_m": origins_m.tolist(), "axes": axes.tolist()},
        "sha256": {path.as_posix(): _sha256(path) for path in site.files.listed_paths()},
    }


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()

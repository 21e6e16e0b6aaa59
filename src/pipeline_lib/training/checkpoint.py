"""Checkpoints that describe themselves. They hold tensors and plain values only."""

import hashlib
from importlib.metadata import version
from pathlib import Path
from typing import Any

from pipeline_lib.torch_files import load_torch_file, save_torch_file
from pipeline_lib.training.examples import Examples, Site
from pipeline_lib.training.predictors import NETWORKS, Network
from pipeline_lib.training.views import site_views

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
    network = NETWORKS[description["model"]](**description["network"])
    network.load_state_dict(description.pop("weights"))
    return network.eval(), description


def describe_sites(examples: Examples) -> dict[str, dict[str, Any]]:
    """For each site: where its data came from, how its positions are normalised, and digests of its files."""
    return {site.files.name: _describe(site, examples.model.positions) for site in examples.sites}


def _describe(site: Site, positions: str) -> dict[str, Any]:
    origins_m, axes = site_views(site, positions)
    return {
        "simulated_by": site.facts["simulated_by"],
        "label_method": site.facts["method"],
        "frame_rate_hz": site.facts["frame_rate_hz"],
        "outages": site.outages,
        "base_stations": [station.model_dump(mode="json") for station in site.stations],
        "normalisation": {"origins_m": origins_m.tolist(), "axes": axes.tolist()},
        "sha256": {path.as_posix(): _sha256(path) for path in site.files.listed_paths()},
    }


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()

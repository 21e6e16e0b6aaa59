"""A run at a target site: fine-tuning (Algorithm 4) or training from scratch, and then the test."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch

from pipeline_lib.atomic import atomic_path
from pipeline_lib.evaluation.accuracy import TOP_K, top_k
from pipeline_lib.evaluation.confidence import REPORTED_COVERAGE, least_chance, sweep_sizes
from pipeline_lib.evaluation.pointing import direct_pointing
from pipeline_lib.evaluation.segmentation import segmentation_figures
from pipeline_lib.formats.prediction_table import RANKED_PAIRS, write_predictions
from pipeline_lib.models.paper import PaperNetwork
from pipeline_lib.models.settings import Model
from pipeline_lib.radio.settings import Radio
from pipeline_lib.resume import ResumeFile
from pipeline_lib.training.checkpoint import carried_along, describe_sites, load_checkpoint, save_checkpoint
from pipeline_lib.training.compatibility import check_frame_rates
from pipeline_lib.training.examples import Examples, Links
from pipeline_lib.training.geometry_scorer import GeometryScorer
from pipeline_lib.training.loop import evaluate, fit, held_out_chances, rank, score_snapshots
from pipeline_lib.training.predictors import Network, head_stations, new_network, new_scorer, ready_to_learn
from pipeline_lib.training.settings import Finetuning, PreparedSite, Split
from pipeline_lib.training.splits import split_target

SUMMARY_VERSION = 1


@dataclass(frozen=True)
class Transfer:
    target: PreparedSite
    finetuning: Finetuning
    seed: int
    checkpoint: Path
    summary: Path
    predictions: Path
    resume: ResumeFile
    segmenter: Path | None = None

    def finetune(self, pretrained: Path) -> None:
        network, description = load_checkpoint(pretrained)
        examples = Examples([self.target], Model(**description["settings"]["model"]))
        rates_hz = {name: site["frame_rate_hz"] for name, site in description["sources"].items()}
        rates_hz[self.target.name] = examples.sites[0].facts["frame_rate_hz"]
        check_frame_rates(rates_hz, examples.model)
        if isinstance(network, PaperNetwork) and head_stations(examples) > network.stations:
            network.grow_head(head_stations(examples))
            description["snapshots"] = {}  # they have no outputs for the further stations
        network.freeze_for_transfer()
        self._run(network, description, examples)

    def from_scratch(self, model: Model, split: Split, prepared_with: dict[str, Any]) -> None:
        examples = Examples([self.target], model)
        settings = {"model": model.model_dump(mode="json"), "split": split.model_dump(mode="json")}
        torch.manual_seed(self.seed)
        self._run(new_network(examples), prepared_with | {"settings": settings, "sources": {}}, examples)

    def _run(self, network: Network, description: dict[str, Any], examples: Examples) -> None:
        """Test frames choose nothing."""
        (site,), split = examples.sites, Split(**description["settings"]["split"])
        windows, validation, test_windows = split_target(examples, self.finetuning, split, self.seed)
        scorer = new_scorer(network, examples, self.finetuning, description)
        links, test = examples.links_of(test_windows), {}
        snapshots = description.pop("snapshots", {})
        held_out = description.setdefault("held_out_chances", {})
        if len(windows):
            if description["sources"]:
                test["pretrained"] = evaluate(scorer, test_windows, exact=True)
            ready = ready_to_learn(scorer, windows, validation, split)
            tuned = fit(scorer, *ready, self.finetuning, self.seed, self.resume)
            snapshots = tuned.pop("snapshots")
            if isinstance(network, PaperNetwork):  # it is tuned too far for the sources to vouch for it
                held_out.clear()
            held_out["target"] = held_out_chances(scorer, ready[1])
            description |= {"finetuning": tuned, "validation": {k: tuned[k] for k in tuned if k != "history"}}
        ranking, radio = rank(scorer, test_windows, RANKED_PAIRS), Radio(**description["radio"])
        test["finetuned" if len(windows) else "pretrained"] = ranking.figures
        if site.facts["method"] != "sweep":  # a measured codebook's directions are not known
            pointed = direct_pointing(examples, links, radio, max(TOP_K))
            test["direct_pointing"] = top_k(pointed, links.pairs[:, 0])

        frames = {"labelled": len(windows) + len(validation), "test": len(test_windows)}
        figures = {
            "site": self.target.name,
            "simulated_by": site.facts["simulated_by"],
            "held_out": _held_out(examples, split),
            "frames": {"all": len(examples.windows)} | frames,
            "outages": site.outages,
            "segmentation": segmentation_figures(self.target),
            "test": test,
            "test_curve": score_snapshots(scorer, snapshots, test_windows),
        }
        description["settings"]["finetune"] = self.finetuning.model_dump(mode="json") | {"seed": self.seed}
        description |= {"target": describe_sites(examples), "figures": figures}
        if isinstance(scorer, GeometryScorer):
            description["corrections"] = scorer.corrections[0].tolist()
        save_checkpoint(self.checkpoint, network, description | carried_along(self.segmenter, radio))
        sizes = sweep_sizes(ranking.chances, least_chance(held_out.values(), REPORTED_COVERAGE))
        write_predictions(
            self.predictions, _link_columns(examples, links) | {"sweep_size": sizes}, ranking.pairs
        )
        training = {stage: description.get(stage) for stage in ("pretraining", "finetuning")}
        with atomic_path(self.summary) as partial:
            partial.write_text(json.dumps({"format_version": SUMMARY_VERSION} | figures | training, indent=2))
        self.resume.clear()


def _held_out(examples: Examples, split: Split) -> str:
    if split.method == "random":
        return "random frames (leaking)"
    if examples.sites[0].facts["grid"]:
        return "tiles"
    return "trajectories" if examples.frames.passage.max() else "frames"


def _link_columns(examples: Examples, links: Links) -> dict[str, np.ndarray]:
    """The position is the user's when the forecast is made."""
    (site,), frames = examples.sites, examples.frames[links.window]
    tx_set, tx = np.array([(station.tx_set, station.tx) for station in site.stations])[links.station].T
    return {
        "trajectory": np.array([each.name for each in site.files.trajectories])[frames.trajectory],
        "frame": links.label_frame,
        "tx_set": tx_set,
        "tx": tx,
        "x_m": frames.position_m[:, 0],
        "y_m": frames.position_m[:, 1],
        "best_pair": links.pairs[:, 0],
    }

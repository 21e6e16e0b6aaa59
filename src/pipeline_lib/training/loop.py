"""The one training loop, for pretraining and fine-tuning alike."""

import copy
import logging
import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
import torch
from torch import Tensor

from pipeline_lib.evaluation.accuracy import TOP_K, top_k
from pipeline_lib.progress import progress
from pipeline_lib.resume import ResumeFile
from pipeline_lib.training.examples import EVALUATION_WINDOWS, Examples, Links, Rows, batches
from pipeline_lib.training.settings import Training

WARM_UP_SHARE = 0.05
GRADIENT_NORM_LIMIT = 5.0

log = logging.getLogger(__name__)


class Scorer(Protocol):
    """A network with the means to feed it. Scores are logits, shape (links, pairs)."""

    examples: Examples
    device: torch.device
    memory: dict[str, Tensor]  # what a resumed run needs besides the weights

    @property
    def network(self) -> torch.nn.Module: ...

    def select(self, windows: Rows) -> None:
        """Say which windows training will draw from."""

    def start(self, windows: Rows, generator: np.random.Generator) -> None:
        """Get ready for the first step, which a resumed run does not repeat."""

    def training_scores(
        self, windows: Rows, step: int, generator: np.random.Generator
    ) -> tuple[Tensor, Links]: ...

    def end_epoch(self) -> None: ...

    def scores(self, parts: list[Rows], exact: bool = False) -> Iterator[tuple[Tensor, Links]]:
        """For evaluation, over all the parts in order. Unless `exact`, it may take training's short cuts."""

    def loss(self, scores: Tensor, links: Links) -> Tensor: ...

    def merit(self, figures: dict[str, Any]) -> tuple[float, ...]:
        """Of an epoch's validation figures; the highest is kept."""


def fit(
    scorer: Scorer, windows: Rows, validation: Rows, training: Training, seed: int, resume: ResumeFile
) -> dict[str, Any]:
    """Train the scorer's network and leave it with the weights that did best on `validation`.

    Returns:
        That epoch's validation figures, and those of every epoch as `history`; epoch 0 is the starting point.
        `snapshots` holds the weights after `training.curve_points` evenly spaced epochs.
    """
    network = scorer.network
    optimiser = new_optimiser(network)
    scorer.select(windows)
    if state := resume.load():
        network.load_state_dict(state["weights"])
        optimiser.load_state_dict(state["optimiser"])
        scorer.memory = {name: features.to(scorer.device) for name, features in state["memory"].items()}
        history, best_weights = state["history"], state["best_weights"]
        snapshots = state["snapshots"]
    else:
        history = [{"epoch": 0} | evaluate(scorer, validation)]
        best_weights, snapshots = copy.deepcopy(network.state_dict()), {}
        scorer.start(windows, np.random.default_rng([seed, 0]))

    snapshot_epochs = np.ceil(np.linspace(0, training.epochs, training.curve_points + 1))
    for epoch in progress(range(len(history), training.epochs + 1), "epochs"):
        figures = train_epoch(scorer, optimiser, windows, training, epoch, seed)
        history.append({"epoch": epoch} | figures | evaluate(scorer, validation))
        log.debug("%s", history[-1])
        weights = copy.deepcopy(network.state_dict())
        if max(history, key=scorer.merit) is history[-1]:
            best_weights = weights
        if epoch in snapshot_epochs:
            snapshots[epoch] = weights
        kept = {"history": history, "best_weights": best_weights, "snapshots": snapshots}
        resume.save(kept | {"weights": weights, "optimiser": optimiser.state_dict(), "memory": scorer.memory})

    network.load_state_dict(best_weights)
    return max(history, key=scorer.merit) | {"history": history, "snapshots": snapshots}


def score_snapshots(scorer: Scorer, snapshots: dict[int, dict], windows: Rows) -> list[dict[str, Any]]:
    """The figures of earlier epochs. The network is left as it was."""
    final, curve = copy.deepcopy(scorer.network.state_dict()), []
    for epoch, weights in snapshots.items():
        scorer.network.load_state_dict(weights)
        curve.append({"epoch": epoch} | evaluate(scorer, windows))
    scorer.network.load_state_dict(final)
    return curve


def new_optimiser(network: torch.nn.Module) -> torch.optim.Optimizer:
    return torch.optim.Adam([weight for weight in network.parameters() if weight.requires_grad], fused=True)


def train_epoch(
    scorer: Scorer, optimiser: torch.optim.Optimizer, windows: Rows, training: Training, epoch: int, seed: int
) -> dict[str, float]:
    """One pass over `windows`, with a warm-up and then a cosine fall of the rate. Returns mean figures."""
    generator = np.random.default_rng([seed, epoch])  # so a resumed run needs no saved random state
    parts = batches(generator.permutation(windows), training.batch_windows)
    figures = []
    for step, batch in enumerate(progress(parts, "steps"), start=(epoch - 1) * len(parts)):
        done = (step + 0.5) / (training.epochs * len(parts))
        share = min(done / WARM_UP_SHARE, (1 + math.cos(math.pi * done)) / 2)
        optimiser.param_groups[0]["lr"] = training.learning_rate * share
        scores, links = scorer.training_scores(batch, step, generator)
        loss = scorer.loss(scores, links)
        optimiser.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(scorer.network.parameters(), GRADIENT_NORM_LIMIT)
        optimiser.step()
        figures.append((loss.item(), np.mean(scores.argmax(dim=1).cpu().numpy() == links.pairs[:, 0])))
    scorer.end_epoch()
    return dict(zip(("training_loss", "training_top1"), np.mean(figures, axis=0).tolist(), strict=True))


@dataclass(frozen=True)
class Ranking:
    """Each link's likeliest pairs and their probabilities, that of its best pair, and the figures of all."""

    pairs: np.ndarray
    chances: np.ndarray
    best_chance: np.ndarray
    figures: dict[str, Any]


def evaluate(scorer: Scorer, windows: Rows, exact: bool = False) -> dict[str, Any]:
    """The loss and top-k accuracies over the links of `windows`."""
    return rank(scorer, windows, max(TOP_K), exact).figures


def held_out_chances(scorer: Scorer, windows: Rows) -> list[float]:
    return np.sort(rank(scorer, windows, 1, exact=False).best_chance).tolist()


def rank(scorer: Scorer, windows: Rows, count: int, exact: bool = True) -> Ranking:
    parts, total_loss = [], 0.0
    for scores, links in scorer.scores(batches(windows, EVALUATION_WINDOWS), exact):
        pairs = scores.topk(min(count, scores.shape[1])).indices.cpu().numpy()
        chances, row = scores.softmax(dim=1).cpu().numpy(), np.arange(len(links))
        parts.append((pairs, chances[row[:, None], pairs], chances[row, links.pairs[:, 0]]))
        total_loss += scorer.loss(scores, links).item() * len(links)
    pairs, chances, best_chance = map(np.concatenate, zip(*parts, strict=True))
    figures = top_k(pairs, scorer.examples.links_of(windows).pairs[:, 0])
    return Ranking(pairs, chances, best_chance, figures | {"loss": total_loss / len(pairs)})

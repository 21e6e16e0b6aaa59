"""The one training loop, for pretraining and fine-tuning alike."""

import copy
import logging
import math
from typing import Any

import numpy as np
import torch
from torch import Tensor

from pipeline_lib.evaluation.accuracy import TOP_K, top_k
from pipeline_lib.progress import progress
from pipeline_lib.resume import ResumeFile
from pipeline_lib.training.examples import Links, Rows
from pipeline_lib.training.scorer import Scorer
from pipeline_lib.training.settings import Training

WARM_UP_SHARE = 0.05
GRADIENT_NORM_LIMIT = 5.0
EVALUATION_WINDOWS = 256
PRIOR_LINKS = 8

log = logging.getLogger(__name__)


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
        scorer.remember(windows, np.random.default_rng([seed, 0]))
        match_frequencies(scorer, windows)

    snapshot_epochs = np.ceil(np.linspace(0, training.epochs, training.curve_points + 1))
    for epoch in progress(range(len(history), training.epochs + 1), "epochs"):
        figures = train_epoch(scorer, optimiser, windows, training, epoch, seed)
        history.append({"epoch": epoch} | figures | evaluate(scorer, validation))
        log.debug("%s", history[-1])
        weights = copy.deepcopy(network.state_dict())
        if _best(history) is history[-1]:
            best_weights = weights
        if epoch in snapshot_epochs:
            snapshots[epoch] = weights
        kept = {"history": history, "best_weights": best_weights, "snapshots": snapshots}
        resume.save(kept | {"weights": weights, "optimiser": optimiser.state_dict(), "memory": scorer.memory})

    network.load_state_dict(best_weights)
    return _best(history) | {"history": history, "snapshots": snapshots}


def score_snapshots(scorer: Scorer, snapshots: dict[int, dict], windows: Rows) -> list[dict[str, Any]]:
    """The figures of earlier epochs. The network is left as it was."""
    final, curve = copy.deepcopy(scorer.network.state_dict()), []
    for epoch, weights in snapshots.items():
        scorer.network.load_state_dict(weights)
        curve.append({"epoch": epoch} | evaluate(scorer, windows))
    scorer.network.load_state_dict(final)
    return curve


def match_frequencies(scorer: Scorer, windows: Rows) -> None:
    """Shift each pair's score so that it is predicted about as often as it wins in `windows`.

    Left to gradient steps, the LSTM learns these frequencies by saturating, and then ignores its inputs.
    """
    network = scorer.network
    wins, expected = torch.zeros(2, network.stations, network.pairs, device=scorer.device)
    for scores, links in scorer.scores(_batches(windows, EVALUATION_WINDOWS)):
        station = torch.as_tensor(links.station % network.stations, device=scorer.device)
        winner = torch.as_tensor(links.pairs[:, 0], device=scorer.device).long()
        wins.index_put_((station, winner), wins.new_ones(()), accumulate=True)
        expected.index_add_(0, station, scores.softmax(dim=1))
    # The old predictions count as a few labels, so that pairs which never won keep their order.
    ratio = wins / expected.clamp(min=1e-12) * wins.sum(dim=1, keepdim=True)
    network.shift_scores(torch.log1p(ratio / PRIOR_LINKS).log_softmax(dim=1))


def new_optimiser(network: torch.nn.Module) -> torch.optim.Optimizer:
    return torch.optim.Adam([weight for weight in network.parameters() if weight.requires_grad], fused=True)


def train_epoch(
    scorer: Scorer, optimiser: torch.optim.Optimizer, windows: Rows, training: Training, epoch: int, seed: int
) -> dict[str, float]:
    """One pass over `windows`, with a warm-up and then a cosine fall of the rate. Returns the steps' means."""
    generator = np.random.default_rng([seed, epoch])  # so a resumed run needs no saved random state
    batches = _batches(generator.permutation(windows), training.batch_windows)
    figures = []
    for step, batch in enumerate(progress(batches, "steps"), start=(epoch - 1) * len(batches)):
        done = (step + 0.5) / (training.epochs * len(batches))
        share = min(done / WARM_UP_SHARE, (1 + math.cos(math.pi * done)) / 2)
        optimiser.param_groups[0]["lr"] = training.learning_rate * share
        scores, links = scorer.training_scores(batch, step, generator)
        loss = _loss(scorer, scores, links)
        optimiser.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(scorer.network.parameters(), GRADIENT_NORM_LIMIT)
        optimiser.step()
        figures.append((loss.item(), np.mean(scores.argmax(dim=1).cpu().numpy() == links.pairs[:, 0])))
    scorer.end_epoch()
    return dict(zip(("training_loss", "training_top1"), np.mean(figures, axis=0).tolist(), strict=True))


def evaluate(scorer: Scorer, windows: Rows, exact: bool = False) -> dict[str, Any]:
    """The loss and top-k accuracies over the links of `windows`."""
    return rank(scorer, windows, max(TOP_K), exact)[1]


def rank(scorer: Scorer, windows: Rows, count: int, exact: bool = True) -> tuple[np.ndarray, dict[str, Any]]:
    """The `count` likeliest pairs of each link of `windows`, and their figures."""
    parts, total_loss = [], 0.0
    for scores, links in scorer.scores(_batches(windows, EVALUATION_WINDOWS), exact):
        parts.append(scores.topk(min(count, scores.shape[1])).indices.cpu().numpy())
        total_loss += _loss(scorer, scores, links).item() * len(links)
    ranked = np.concatenate(parts)
    figures = top_k(ranked, scorer.examples.links_of(windows).pairs[:, 0])
    return ranked, figures | {"loss": total_loss / len(ranked)}


def _loss(scorer: Scorer, scores: Tensor, links: Links) -> Tensor:
    pairs, values = (torch.as_tensor(known, device=scores.device) for known in (links.pairs, links.values))
    return scorer.network.loss(scores, pairs.long(), values)


def _batches(windows: Rows, size: int) -> list[Rows]:
    """Nearly equal parts, since BatchNorm cannot train on a remainder of one."""
    return np.array_split(windows, math.ceil(len(windows) / size))


def _best(history: list[dict[str, Any]]) -> dict[str, Any]:
    return max(history, key=lambda figures: (figures["top1"], -figures["loss"]))

"""Where the two predictors differ in how they are made and made ready for a site."""

from typing import Any

import numpy as np

from pipeline_lib.models.geometry import GeometryNetwork
from pipeline_lib.models.paper import PaperNetwork
from pipeline_lib.radio.settings import Radio
from pipeline_lib.training.examples import Examples, Rows, spread
from pipeline_lib.training.geometry_scorer import GeometryScorer
from pipeline_lib.training.paper_scorer import PaperScorer
from pipeline_lib.training.settings import Split, Training

Network = PaperNetwork | GeometryNetwork
NETWORKS: dict[str, type[Network]] = {"paper": PaperNetwork, "geometry": GeometryNetwork}
MOST_GEOMETRY_LINKS = 12_000  # in an epoch; its few weights gain nothing from more near copies


def new_network(examples: Examples, tiers: int = 0) -> Network:
    facts = examples.sites[0].facts
    pairs = facts["tx_beams"] * facts["rx_beams"]
    if examples.model.name == "geometry":
        return GeometryNetwork(tiers, pairs)
    return PaperNetwork(head_stations(examples), pairs, examples.model.lstm_width)


def head_stations(examples: Examples) -> int:
    """Seen from its own array, every base station is alike, and they share one set of outputs."""
    return 1 if examples.model.positions == "station" else max(len(site.stations) for site in examples.sites)


def new_scorer(
    network: Network, examples: Examples, training: Training, description: dict[str, Any]
) -> PaperScorer | GeometryScorer:
    if isinstance(network, GeometryNetwork):
        return GeometryScorer(network, examples, Radio(**description["radio"]))
    return PaperScorer(network, examples, training)


def ready_to_learn(
    scorer: PaperScorer | GeometryScorer, windows: Rows, validation: Rows, target_split: Split | None = None
) -> tuple[Rows, Rows]:
    """The windows to train and validate on. `target_split` is given at a target, and not at the sources."""
    if isinstance(scorer, PaperScorer):
        return windows, validation
    examples = scorer.examples
    most = max(2, MOST_GEOMETRY_LINKS * len(examples.windows) // len(examples.links))
    windows, validation = spread(windows, most), spread(validation, most // 4 + 1)
    # Traced labels were made from the declared poses, so those of the sources need no second look.
    scorer.calibrate(np.concatenate([windows, validation]), only_measured=target_split is None)
    if target_split:
        scorer.remember(windows, target_split.method == "trajectory" and not examples.sites[0].facts["grid"])
    return windows, validation

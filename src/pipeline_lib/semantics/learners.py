"""Paper 2's two learners: an SVM judges the link, and a graph network ranks the scatterers."""

from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from pipeline_lib.geometry.boxes import Floats
from pipeline_lib.semantics.description import ANTENNAS, Description
from pipeline_lib.semantics.fitting import BATCH_SAMPLES, fit
from pipeline_lib.semantics.graph_network import StarNetwork
from pipeline_lib.semantics.samples import NO_TARGET
from pipeline_lib.semantics.settings import Learning

KERNELS = ("linear", "poly", "rbf", "sigmoid")


def quality_model(described: Sequence[Description], is_good: NDArray[np.bool_], kernel: str) -> Pipeline:
    machine = SVC(
        kernel=kernel, coef0=1 if kernel == "poly" else 0
    )  # or a cubic has no terms of lower degree
    return make_pipeline(StandardScaler(), machine).fit([each.vector for each in described], is_good)


def quality_margins(model: Pipeline, described: Sequence[Description]) -> Floats:
    """Positive where a link is judged good."""
    return model.decision_function([each.vector for each in described])


def scatterer_model(
    described: Sequence[Description], target: NDArray, learning: Learning, seed: int
) -> StarNetwork:
    """Trained on the samples that have a target."""
    torch.manual_seed(seed)
    network, known = StarNetwork(described[0].nodes.shape[1], learning), np.flatnonzero(target != NO_TARGET)

    def loss(batch: NDArray) -> torch.Tensor:
        nodes = [described[row].nodes for row in known[batch]]
        labels = [
            np.arange(len(own) - ANTENNAS) == box
            for own, box in zip(nodes, target[known[batch]], strict=True)
        ]
        return torch.nn.functional.cross_entropy(network(nodes), torch.tensor(np.concatenate(labels)).long())

    fit(network, loss, len(known), learning.epochs, seed)
    return network


@torch.inference_mode()
def scatterer_chances(network: StarNetwork, described: Sequence[Description]) -> list[Floats]:
    """For each sample, the probability that each of its boxes is the target."""
    chances: list[Floats] = []
    for start in range(0, len(described), BATCH_SAMPLES):
        nodes = [each.nodes for each in described[start : start + BATCH_SAMPLES]]
        parts = network(nodes).softmax(dim=1)[:, 1].split([len(own) - ANTENNAS for own in nodes])
        chances += [part.numpy() for part in parts]
    return chances

"""A graph isomorphism network over one star per scatterer, with that scatterer at its centre."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn

from pipeline_lib.geometry.boxes import Floats
from pipeline_lib.semantics.description import ANTENNAS
from pipeline_lib.semantics.settings import Learning


class StarNetwork(nn.Module):
    def __init__(self, features: int, learning: Learning) -> None:
        super().__init__()
        width, count = learning.graph_width, learning.graph_mlps
        self.standardise = nn.BatchNorm1d(features)
        self.mlps = nn.ModuleList(
            _mlp(width if i else features, width, learning.graph_layers) for i in range(count)
        )
        self.epsilon = nn.Parameter(torch.zeros(count))
        self.head = nn.Linear(2 * (features + count * width), 2)

    def forward(self, samples: Sequence[Floats]) -> Tensor:
        """The two classes' scores for every scatterer of every sample, from each sample's nodes."""
        sizes = np.array([len(nodes) for nodes in samples])
        first = np.repeat(sizes.cumsum() - sizes, sizes - ANTENNAS)
        own = np.concatenate([np.arange(ANTENNAS, size) for size in sizes])
        star_sizes = torch.from_numpy(np.repeat(sizes, sizes - ANTENNAS))
        star, starts = torch.repeat_interleave(star_sizes), star_sizes.cumsum(0) - star_sizes
        centre = starts + torch.from_numpy(own)
        nodes = self.standardise(torch.tensor(np.concatenate(samples), dtype=torch.float32))
        state = nodes[torch.from_numpy(first)[star] + torch.arange(len(star)) - starts[star]]

        def summed(state: Tensor) -> Tensor:
            return state.new_zeros(len(centre), state.shape[1]).index_add(0, star, state)

        readouts = [state[centre], summed(state) / star_sizes[:, None]]
        for epsilon, mlp in zip(self.epsilon, self.mlps, strict=True):
            neighbours = state[centre][star].index_put((centre,), summed(state) - state[centre])
            state = mlp((1 + epsilon) * state + neighbours)
            readouts += [state[centre], summed(state) / star_sizes[:, None]]
        return self.head(torch.cat(readouts, dim=1))


def _mlp(inputs: int, width: int, hidden_layers: int) -> nn.Sequential:
    sizes = pairwise([inputs, *[width] * (hidden_layers + 1)])
    return nn.Sequential(
        *(layer for size in sizes for layer in (nn.Linear(*size), nn.BatchNorm1d(width), nn.ReLU()))
    )

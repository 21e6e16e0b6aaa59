"""A site's own labels as a residual: a link leans toward the sweeps of links like it."""

import math
from functools import cached_property

import torch
from torch import Tensor, nn

# A link's key is its direction in the array's x and y, the user's heading as a unit vector, its place and
# its step. One kernel starts out looking at directions, and the other at places.
FIRST_WIDTHS = ((0.02, 0.02, 0.3, 0.3, 10, 10, 1, 1), (0.05, 0.05, 0.3, 0.3, 0.5, 0.5, 0.1, 0.1))
LEAST_CHANCE = 1e-9
FIRST_WEIGHT = 0.01  # of all the labels together, against the prediction


class LabelMemory(nn.Module):
    keys: Tensor
    station: Tensor
    pairs: Tensor
    shares: Tensor

    def __init__(self, links: int, known_pairs: int) -> None:
        super().__init__()
        self.register_buffer("keys", torch.zeros(links, len(FIRST_WIDTHS[0])))
        self.register_buffer("station", torch.zeros(links, dtype=torch.int64))
        self.register_buffer("pairs", torch.zeros(links, known_pairs, dtype=torch.int64))
        self.register_buffer("shares", torch.zeros(links, known_pairs))
        self.log_widths = nn.Parameter(torch.tensor(FIRST_WIDTHS).log())
        self.log_contrast = nn.Parameter(torch.tensor(0.0))  # a mean of sweeps is broader than their winners
        self.log_weights = nn.Parameter(
            torch.full((len(FIRST_WIDTHS),), math.log(FIRST_WEIGHT / max(links, 1)))
        )

    def forward(self, chances: Tensor, keys: Tensor, station: Tensor, hidden: Tensor | None = None) -> Tensor:
        """The logarithm of `chances` (links, pairs), blended. `hidden` (links, remembered) bars labels."""
        if not len(self.keys):
            return (chances + LEAST_CHANCE).log()
        squares = (keys[:, None] - self.keys).square() @ (-2 * self.log_widths).exp().T
        # Heavy tails keep a gradient for widths that start far too narrow.
        likeness = (1 + squares / 8).reciprocal().square().square() @ self.log_weights.exp()
        usable = station[:, None] == self.station
        likeness = likeness * (usable if hidden is None else usable & ~hidden)
        swept, shares = self._sweeps
        blended = (chances.index_add(1, swept, likeness @ shares) + LEAST_CHANCE).log()
        return (self.log_contrast.exp() * blended).log_softmax(dim=1)

    @cached_property
    def _sweeps(self) -> tuple[Tensor, Tensor]:
        """The pairs that any label names, and every label's share in each of them."""
        swept, column = self.pairs.unique(return_inverse=True)
        return swept, self.shares.new_zeros(len(column), len(swept)).scatter_add(1, column, self.shares)

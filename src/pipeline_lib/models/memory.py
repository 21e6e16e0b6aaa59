"""A site's own labels as a residual: a link leans toward the sweeps of links like it."""

import math

import torch
from torch import Tensor, nn

# A link's key is its direction in the array's x and y, the user's heading as a unit vector, its place and
# its step. One kernel starts out looking at directions, and the other at places.
FIRST_WIDTHS = ((0.02, 0.02, 0.3, 0.3, 10, 10, 1, 1), (0.05, 0.05, 0.3, 0.3, 0.5, 0.5, 0.1, 0.1))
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
        self.log_weights = nn.Parameter(
            torch.full((len(FIRST_WIDTHS),), math.log(FIRST_WEIGHT / max(links, 1)))
        )

    def forward(self, chances: Tensor, keys: Tensor, station: Tensor, hidden: Tensor | None = None) -> Tensor:
        """`chances` (links, pairs), blended. `hidden` (links, remembered) marks labels that may not be used."""
        if not len(self.keys):
            return chances
        widths = self.log_widths.exp()[:, None]
        own, others = keys / widths, self.keys / widths
        squares = own.square().sum(2)[..., None] + others.square().sum(2)[:, None] - 2 * own @ others.mT
        # Heavy tails keep a gradient for widths that start far too narrow.
        likeness = (self.log_weights.exp()[:, None, None] / (1 + squares.clamp(min=0) / 8) ** 4).sum(dim=0)
        usable = station[:, None] == self.station
        likeness = likeness * (usable if hidden is None else usable & ~hidden)
        swept = chances.new_zeros(len(self.keys), chances.shape[1]).scatter_add(1, self.pairs, self.shares)
        return (chances + likeness @ swept) / (1 + likeness.sum(dim=1, keepdim=True))

"""Muon for the compact network's hidden kernels, which it trains in far fewer steps; AdamW for the rest."""

from typing import Any

import torch
from torch import Tensor, nn

from pipeline_lib.sensing.segment_network import CompactDeepLab

WEIGHT_DECAY = 0.05
MUON_RATE_FACTOR = 2


class Optimiser:
    """For a network that is channels last, and already on its device."""

    def __init__(self, network: nn.Module) -> None:
        self._kernels = network.hidden_kernels() if isinstance(network, CompactDeepLab) else []
        self._matrices = [_as_matrix(kernel.detach()) for kernel in self._kernels]
        others = [each for each in network.parameters() if each not in set(self._kernels)]
        self._parts: list[torch.optim.Optimizer] = [
            torch.optim.AdamW(others, betas=(0.9, 0.95), weight_decay=WEIGHT_DECAY, fused=True),
            torch.optim.Muon([{"params": self._matrices}], momentum=0.9, weight_decay=WEIGHT_DECAY),
        ]

    def step(self, learning_rate: float) -> None:
        for matrix, kernel in zip(self._matrices, self._kernels, strict=True):
            assert kernel.grad is not None
            matrix.grad = _as_matrix(kernel.grad)
        for part, factor in zip(self._parts, (1, MUON_RATE_FACTOR), strict=True):
            part.param_groups[0]["lr"] = factor * learning_rate
            part.step()

    def state_dict(self) -> list[dict[str, Any]]:
        return [part.state_dict() for part in self._parts]

    def load_state_dict(self, states: list[dict[str, Any]]) -> None:
        for part, state in zip(self._parts, states, strict=True):
            part.load_state_dict(state)


def _as_matrix(kernel: Tensor) -> Tensor:
    """Muon takes only matrices. This is a view, so its steps change the kernel."""
    return kernel.permute(0, 2, 3, 1).view(len(kernel), -1)

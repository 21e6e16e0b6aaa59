"""Muon for the compact network's hidden kernels, which it trains in far fewer steps; AdamW for the rest.

PyTorch's own Muon always works in bfloat16, which is over ten times slower on processors that lack it.
"""

from typing import Any

import torch
from torch import Tensor, nn

from pipeline_lib.sensing.segment_network import CompactDeepLab

WEIGHT_DECAY = 0.05
MUON_RATE_FACTOR = 2
MOMENTUM = 0.9
QUINTIC = (3.4445, -4.7750, 2.0315)  # Muon's published polynomial, which sends (0, 1] toward 1
QUINTIC_STEPS = 5


class Optimiser:
    """For a network that is channels last, and already on its device."""

    def __init__(self, network: nn.Module) -> None:
        self._kernels = network.hidden_kernels() if isinstance(network, CompactDeepLab) else []
        self._momenta = [torch.zeros_like(_as_matrix(kernel)) for kernel in self._kernels]
        others = [each for each in network.parameters() if each not in set(self._kernels)]
        self._adam = torch.optim.AdamW(others, betas=(0.9, 0.95), weight_decay=WEIGHT_DECAY, fused=True)

    @torch.no_grad()
    def step(self, learning_rate: float) -> None:
        self._adam.param_groups[0]["lr"] = learning_rate
        self._adam.step()
        rate = MUON_RATE_FACTOR * learning_rate
        for kernel, momentum in zip(self._kernels, self._momenta, strict=True):
            assert kernel.grad is not None
            gradient = _as_matrix(kernel.grad)
            ahead = gradient.lerp(momentum.lerp_(gradient, 1 - MOMENTUM), MOMENTUM)
            _as_matrix(kernel).mul_(1 - rate * WEIGHT_DECAY).sub_(evened_out(ahead), alpha=rate)

    def state_dict(self) -> dict[str, Any]:
        return {"adam": self._adam.state_dict(), "momenta": self._momenta}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self._adam.load_state_dict(state["adam"])
        for momentum, saved in zip(self._momenta, state["momenta"], strict=True):
            momentum.copy_(saved)


def evened_out(matrix: Tensor) -> Tensor:
    """`matrix` with its singular values brought near to 1. It is quickest for a wide one."""
    linear, cubic, quintic = QUINTIC
    matrix = matrix / matrix.norm().clamp(min=1e-7)
    for _ in range(QUINTIC_STEPS):
        square = matrix @ matrix.T
        matrix = matrix.addmm(square.addmm(square, square, beta=cubic, alpha=quintic), matrix, beta=linear)
    return matrix


def _as_matrix(kernel: Tensor) -> Tensor:
    """A row per output channel. This is a view, so changing it changes the kernel."""
    return kernel.permute(0, 2, 3, 1).view(len(kernel), -1)

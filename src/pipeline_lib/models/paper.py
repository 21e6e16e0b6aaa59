"""The network of paper 1: Table I and the two-layer LSTM of Eq. 21."""

from typing import Self

import cv2
import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

DYNAMIC_FEATURES, STATIC_FEATURES, USER_FEATURES = 128, 116, 12


def mask_levels(mask: NDArray[np.bool_], size_px: tuple[int, int]) -> NDArray:
    """From 0 to 255, resized by area so that thin arms survive."""
    return cv2.resize(mask.view(np.uint8) * np.uint8(255), size_px, interpolation=cv2.INTER_AREA)


def _convolution(dimensions: int, inputs: int, outputs: int, kernel: int, stride: int) -> nn.Sequential:
    if dimensions == 2:
        return nn.Sequential(
            nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2, bias=False), nn.BatchNorm2d(outputs)
        )
    # Training shows this branch every site at once, so the last batch's statistics are the exact ones.
    return nn.Sequential(
        nn.Conv3d(inputs, outputs, kernel, stride, kernel // 2, bias=False),
        nn.BatchNorm3d(outputs, momentum=1.0),
    )


class Residual(nn.Module):
    def __init__(self, dimensions: int, inputs: int, outputs: int, stride: int) -> None:
        super().__init__()
        self.first = _convolution(dimensions, inputs, outputs, 3, stride)
        self.second = _convolution(dimensions, outputs, outputs, 3, 1)
        self.shortcut = _convolution(dimensions, inputs, outputs, 1, stride)

    def forward(self, features: Tensor) -> Tensor:
        return (self.second(self.first(features).relu_()) + self.shortcut(features)).relu_()


class Extractor(nn.Module):
    """A column of Table I, cut after the two layers with weights that fine-tuning freezes."""

    def __init__(self, early: list[nn.Module], late: list[nn.Module]) -> None:
        super().__init__()
        self.early, self.late = nn.Sequential(*early), nn.Sequential(*late)

    def forward(self, inputs: Tensor) -> Tensor:
        return self.late(self.early(inputs))


class PaperNetwork(nn.Module):
    """Scores every beam pair of every base station from a window of frames."""

    def __init__(self, stations: int, pairs: int, lstm_width: int) -> None:
        super().__init__()
        self.pairs = pairs
        self.dynamic = Extractor(
            # Pooling before the ReLU gives the same numbers from a quarter of the work.
            [_convolution(2, 1, 32, 7, 2), nn.MaxPool2d(3, 2, 1), nn.ReLU(), Residual(2, 32, 64, 1)],
            [
                Residual(2, 64, 128, 2),
                nn.AdaptiveAvgPool2d(1),
                nn.Flatten(),
                nn.Linear(128, DYNAMIC_FEATURES),
            ],
        ).to(memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.static = Extractor(
            [_convolution(3, 3, 32, 3, 1), nn.ReLU(), nn.AvgPool3d(3, 2, 1), Residual(3, 32, 64, 1)],
            [Residual(3, 64, 128, 2), nn.AdaptiveAvgPool3d(1), nn.Flatten(), nn.Linear(128, STATIC_FEATURES)],
        )
        self.user = Extractor(
            [nn.BatchNorm1d(3), nn.Linear(3, 32), nn.BatchNorm1d(32), nn.Tanh()],
            [nn.Linear(32, USER_FEATURES), nn.BatchNorm1d(USER_FEATURES), nn.Tanh()],
        )
        self.lstm = nn.LSTM(
            USER_FEATURES + DYNAMIC_FEATURES + STATIC_FEATURES, lstm_width, 2, batch_first=True
        )
        self.head = nn.Linear(lstm_width, stations * pairs)
        self._frozen: list[nn.Module] = []

    @property
    def stations(self) -> int:
        return self.head.out_features // self.pairs

    @property
    def shape(self) -> dict:
        return {"stations": self.stations, "pairs": self.pairs, "lstm_width": self.lstm.hidden_size}

    def forward(self, user: Tensor, dynamic: Tensor, static: Tensor) -> Tensor:
        """Eq. 21f and 21g, before the softmax.

        Args:
            user: What `self.user` made of each frame's position, shape (windows, frames, 12).
            dynamic: What `self.dynamic` made of each frame's mask, shape (windows, frames, 128).
            static: What `self.static` made of the site's voxels, shape (windows, 116).

        Returns:
            Scores, shape (windows, stations, pairs).
        """
        fused = torch.cat([user, dynamic, static[:, None].expand(-1, user.shape[1], -1)], dim=2)
        return self.head(self.lstm(fused)[0][:, -1]).unflatten(1, (self.stations, self.pairs))

    def shift_scores(self, shifts: Tensor) -> None:
        """Add `shifts`, shape (stations, pairs), to every window's scores."""
        self.head.bias.detach().add_(shifts.flatten())

    def freeze_for_transfer(self) -> None:
        """Algorithm 4: fix the first two layers of each extractor and the LSTM, BatchNorm statistics too."""
        self._frozen = [self.dynamic.early, self.static.early, self.user.early]
        for module in (*self._frozen, self.lstm):
            module.requires_grad_(False)

    def train(self, mode: bool = True) -> Self:
        super().train(mode)
        # The LSTM has no statistics, and cuDNN passes gradients through it only in training mode.
        for module in self._frozen:
            module.eval()
        return self

    def grow_head(self, stations: int) -> None:
        """Make room for a site with more base stations; each new one starts as a copy of an old one."""
        rows = torch.arange(max(stations, self.stations) * self.pairs) % self.head.out_features
        weights = {name: value[rows] for name, value in self.head.state_dict().items()}
        self.head = nn.Linear(self.head.in_features, len(rows))
        self.head.load_state_dict(weights)

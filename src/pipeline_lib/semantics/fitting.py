"""Plain supervised training, for the two small networks of paper 2."""

import math
from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor, nn

from pipeline_lib.progress import progress

BATCH_SAMPLES = 32
LEARNING_RATE = 3e-3


def fit(
    network: nn.Module, loss: Callable[[np.ndarray], Tensor], samples: int, epochs: int, seed: int
) -> None:
    """`loss` takes the indices of a batch. The last weights are kept, so no data select them."""
    steps, random = math.ceil(samples / BATCH_SAMPLES), np.random.default_rng(seed)
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, LEARNING_RATE, total_steps=epochs * steps)
    network.train()
    for _ in progress(range(epochs), "epochs"):
        for batch in np.array_split(random.permutation(samples), steps):
            optimiser.zero_grad()
            loss(batch).backward()
            optimiser.step()
            schedule.step()
    network.eval()

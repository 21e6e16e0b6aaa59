"""Feeds the paper's network, encoding each frame once instead of once per window that holds it.

A training step encodes `fresh_frames` frames of each window, drawn at random, and learns through those. For
the others it takes the features from when they were last encoded. Evaluation encodes afresh.
Blocks of `frame_step` consecutive frames share the features of one of them, except in exact evaluation.
"""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from pipeline_lib.formats.frame_stack import FrameStack
from pipeline_lib.formats.voxel_file import read_voxels
from pipeline_lib.hardware import fast_bfloat16, pick_device
from pipeline_lib.models.paper import DYNAMIC_FEATURES, STATIC_FEATURES, PaperNetwork, mask_levels
from pipeline_lib.training.examples import EVALUATION_WINDOWS, Examples, Links, Rows, batches
from pipeline_lib.training.settings import Training
from pipeline_lib.training.views import Views

FRAMES_PER_CALL = 16  # activations of this many frames stay in the processor's cache
STEADYING_POSITIONS = 4096
PRIOR_LINKS = 8
STATIC_COST_STEPS = 4  # volumes are dear: each site's is encoded once in this many steps, on average


class PaperScorer:
    def __init__(self, network: PaperNetwork, examples: Examples, training: Training) -> None:
        self.device = pick_device(training.device)
        self.network, self.examples = network.to(self.device), examples
        self.fresh_frames = min(training.fresh_frames, examples.model.window)
        self._bfloat16 = training.bfloat16 and fast_bfloat16(self.device)
        self._stacks = [
            [t.masks and FrameStack(t.masks) for t in site.files.trajectories] for site in examples.sites
        ]
        has_masks = [[stack is not None for stack in stacks] for stacks in self._stacks]
        keys = zip(examples.frames.site, examples.frames.trajectory, strict=True)
        self._has_mask = np.array([has_masks[site][trajectory] for site, trajectory in keys])
        block_key = np.column_stack([examples.frames.passage, examples.frames.number // training.frame_step])
        self._block = np.diff(block_key, axis=0, prepend=block_key[:1]).any(axis=1).cumsum()
        self._views = Views(examples)
        self._steadying_m = np.empty((0, 3))
        self._training_sites: Rows = np.empty(0, np.intp)
        # A site without cameras or a scan keeps these zeros.
        self.memory = {
            "dynamic": torch.zeros(int(self._block[-1]) + 1, DYNAMIC_FEATURES, device=self.device),
            "static": torch.zeros(len(examples.sites), STATIC_FEATURES, device=self.device),
        }

    def select(self, windows: Rows) -> None:
        self._training_sites = np.unique(self.examples.frames.site[windows])
        links = self.examples.links_of(windows)
        spread = links[np.arange(STEADYING_POSITIONS) * len(links) // STEADYING_POSITIONS]
        self._steadying_m = self._views.positions_m(spread.window, self._views.station(spread))

    def start(self, windows: Rows, generator: np.random.Generator) -> None:
        self.remember(windows, generator)
        self.match_frequencies(windows)

    def match_frequencies(self, windows: Rows) -> None:
        """Shift each pair's score so that it is predicted about as often as it wins in `windows`.

        Left to gradient steps, the LSTM learns these frequencies by saturating, and then ignores its inputs.
        """
        network = self.network
        wins, expected = torch.zeros(2, network.stations, network.pairs, device=self.device)
        for scores, links in self.scores(batches(windows, EVALUATION_WINDOWS)):
            station = torch.as_tensor(links.station % network.stations, device=self.device)
            winner = torch.as_tensor(links.pairs[:, 0], device=self.device).long()
            wins.index_put_((station, winner), wins.new_ones(()), accumulate=True)
            expected.index_add_(0, station, scores.softmax(dim=1))
        # The old predictions count as a few labels, so that pairs which never won keep their order.
        ratio = wins / expected.clamp(min=1e-12) * wins.sum(dim=1, keepdim=True)
        network.shift_scores(torch.log1p(ratio / PRIOR_LINKS).log_softmax(dim=1))

    @staticmethod
    def loss(scores: Tensor, links: Links) -> Tensor:
        """Eq. 23, averaged over links."""
        winners = torch.as_tensor(links.pairs[:, 0], device=scores.device).long()
        return torch.nn.functional.cross_entropy(scores, winners)

    @staticmethod
    def merit(figures: dict[str, Any]) -> tuple[float, ...]:
        return figures["top1"], -figures["loss"]

    @torch.no_grad()
    def remember(self, windows: Rows, generator: np.random.Generator) -> None:
        """Give every frame of the training windows its first features."""
        self.network.train()
        rows = generator.permutation(self._one_per_block(self.examples.frames_of(windows)))
        self.memory["dynamic"][self._block[rows]] = self._encode_in_parts(rows)

    def training_scores(
        self, windows: Rows, step: int, generator: np.random.Generator
    ) -> tuple[Tensor, Links]:
        self.network.train()
        rows = self.examples.frames_of(windows)
        drawn = generator.permuted(rows, axis=1).T.ravel()[: math.ceil(self.fresh_frames * len(windows))]
        fresh_rows, used_blocks = self._one_per_block(drawn), np.unique(self._block[rows])
        fresh, fresh_blocks = self._encode_frames(fresh_rows), self._block[fresh_rows]
        self.memory["dynamic"][fresh_blocks] = fresh.detach()
        dynamic = self.memory["dynamic"][used_blocks]
        dynamic[np.searchsorted(used_blocks, fresh_blocks)] = fresh

        static = self.memory["static"]
        is_exact = self.fresh_frames == rows.shape[1]
        if is_exact or step % (STATIC_COST_STEPS * len(self._training_sites)) == 0:
            static = self.encode_sites(self._training_sites)
            self.memory["static"] = static.detach()
        return self._score(windows, self._one_per_block(rows), dynamic, static)

    @torch.no_grad()
    def end_epoch(self) -> None:
        """Bring the static branch's statistics up to its weights, so that evaluation agrees with training."""
        self.network.train()
        self.memory["static"] = self.encode_sites(self._training_sites)

    @torch.no_grad()
    def scores(self, parts: list[Rows], exact: bool = False) -> Iterator[tuple[Tensor, Links]]:
        """The scores, shape (links, pairs), and the links of each part of a set of windows."""
        self.network.eval()
        windows = np.concatenate(parts)
        rows = self.examples.frames_of(windows)
        rows = np.unique(rows) if exact else self._one_per_block(rows)
        dynamic = self._encode_in_parts(rows)
        static = self.encode_sites(np.unique(self.examples.frames.site[windows]))
        for part in parts:
            yield self._score(part, rows, dynamic, static)

    def _one_per_block(self, rows: Rows) -> Rows:
        """The earliest of these frames in each block."""
        rows = np.unique(rows)
        return rows[np.unique(self._block[rows], return_index=True)[1]]

    def _score(self, windows: Rows, rows: Rows, dynamic: Tensor, static: Tensor) -> tuple[Tensor, Links]:
        """A frame takes the `dynamic` features of the latest of `rows` that is not after it."""
        links = self.examples.links_of(windows)
        station = self._views.station(links)
        views, link_view = np.unique(np.column_stack([links.window, station]), axis=0, return_inverse=True)
        window = views[:, 0]
        frames = self.examples.frames_of(window)
        scores = self.network(
            self._encode_positions(self._views.positions_m(frames, views[:, 1:])),
            self._gather(dynamic, np.searchsorted(rows, frames, side="right") - 1),
            self._gather(static, self.examples.frames.site[window]),
        )
        return scores[link_view.ravel(), links.station - station], links

    def _encode_positions(self, position_m: NDArray[np.float64]) -> Tensor:
        """A batch's own mean would shift its positions by about a metre, so BatchNorm sees others too."""
        batch_m = position_m.reshape(-1, 3)
        seen_m = np.concatenate([batch_m, self._steadying_m]) if self.network.user.training else batch_m
        features = self.network.user(torch.tensor(seen_m, dtype=torch.float32, device=self.device))
        return features[: len(batch_m)].unflatten(0, position_m.shape[:2])

    def _gather(self, features: Tensor, rows: Rows) -> Tensor:
        # Unlike indexing, this sums its gradients in a fixed order, so runs repeat exactly.
        return torch.nn.functional.embedding(torch.as_tensor(rows, device=self.device), features)

    def _encode_in_parts(self, rows: Rows) -> Tensor:
        parts = np.array_split(rows, -(-len(rows) // FRAMES_PER_CALL))
        return torch.cat([self._encode_frames(part) for part in parts])

    def _encode_frames(self, rows: Rows) -> Tensor:
        features = torch.zeros(len(rows), DYNAMIC_FEATURES, device=self.device)
        if (seen := np.flatnonzero(self._has_mask[rows])).size:
            masks = torch.from_numpy(np.stack([self._mask(row) for row in rows[seen]])[:, None])
            features[seen] = self._extract(self.network.dynamic, masks.to(self.device) / 255)
        return features

    def encode_sites(self, sites: Rows) -> Tensor:
        """A row per site, filled for these. They go in together, so that BatchNorm sees several volumes."""
        features = torch.zeros_like(self.memory["static"])
        paths = {int(site): path for site in sites if (path := self.examples.sites[site].files.voxels)}
        if paths:
            volumes = torch.from_numpy(np.stack([read_voxels(path) for path in paths.values()]))
            features[list(paths)] = self._extract(self.network.static, volumes.to(self.device).movedim(4, 1))
        return features

    def _extract(self, branch: torch.nn.Module, inputs: Tensor) -> Tensor:
        with torch.autocast(self.device.type, torch.bfloat16, enabled=self._bfloat16):
            return branch(inputs).float()

    def _mask(self, row: int) -> NDArray:
        frames = self.examples.frames
        stack = self._stacks[frames.site[row]][frames.trajectory[row]]
        assert stack is not None
        return mask_levels(stack[int(frames.number[row])], self.examples.model.mask_px)

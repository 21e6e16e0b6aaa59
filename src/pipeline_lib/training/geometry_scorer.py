"""Feeds the `geometry` network, on the CPU: its time goes into geometry, which a GPU would not shorten."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor

from pipeline_lib.formats.box_files import NOTHING_SEEN, ObjectFile, read_surfaces
from pipeline_lib.geometry.boxes import Floats
from pipeline_lib.labelling import load_codebooks
from pipeline_lib.models.geometry import GeometryNetwork
from pipeline_lib.models.memory import LabelMemory
from pipeline_lib.models.prospects import (
    CORRECTION_SIZE,
    HEADINGS,
    NOISES,
    Place,
    Prospects,
    Radios,
    chances,
    log_chances,
)
from pipeline_lib.radio.settings import Radio
from pipeline_lib.training.calibration import INDEPENDENT_LINKS, correction
from pipeline_lib.training.examples import Examples, Links, Rows, Site, spread

LINKS_PER_CALL = 64
CLEAR_DB = -1.0  # of the direct path against the best
MOST_CALIBRATING, MOST_REMEMBERED = 128, 4096  # links of a base station, and of the site
# Exponents of the labels' powers: to learn the winner, to remember a sweep, and to find directions.
SHARP, MILD, SOFT = 30.0, 8.0, 2.0


class GeometryScorer:
    """`corrections` has the shape (sites, stations, CORRECTION_SIZE)."""

    device = torch.device("cpu")

    def __init__(self, network: GeometryNetwork, examples: Examples, radio: Radio) -> None:
        self.network, self.examples = network, examples
        self.memory: dict[str, Tensor] = {}
        sites = examples.sites
        self._measured = np.array([site.facts["method"] == "sweep" for site in sites])
        # No survey of a real site is good to the millimetres that phases need.
        frequency_hz = None if self._measured.any() else examples.model.frequency_hz
        self._radios = Radios(load_codebooks(radio), radio.sample_period_s, frequency_hz)
        network.fit_codebook(self._radios.pairs)
        network.pair_bias.requires_grad_(bool(self._measured.all()))
        self.corrections = np.zeros((len(sites), max(len(site.stations) for site in sites), CORRECTION_SIZE))
        self._places = [_place(site) for site in sites]
        self._objects = [
            [t.objects and ObjectFile(t.objects) for t in site.files.trajectories] for site in sites
        ]
        self._held: tuple[Rows, Prospects] | None = None
        self._group = self._remembered_group = np.empty(0, np.intp)
        self._prior = {
            name: value.detach().clone() for name, value in network.named_parameters(recurse=False)
        }
        self._training_links = 1

    def calibrate(self, labelled: Rows, only_measured: bool) -> None:
        """Correct each base station from these windows' links, whose candidates are then kept at hand."""
        links = self.examples.links_of(np.sort(labelled))
        self._held = self._link_keys(links), self._prospects(links)
        # A pose fitted to blocked links would take up whatever reflection the model has missed.
        links = links[self._held[1].gain_db[:, 0] > CLEAR_DB]
        site = self.examples.frames.site[links.window]
        for key in sorted(set(zip(site.tolist(), links.station.tolist(), strict=True))):
            if only_measured and not self._measured[key[0]]:
                continue
            own = links[
                spread(np.flatnonzero((site == key[0]) & (links.station == key[1])), MOST_CALIBRATING)
            ]
            loss = partial(self._calibration_loss, self._prospects(own), *self._targets(own, SOFT))
            passes = len(np.unique(self.examples.frames.passage[own.window]))
            self.corrections[key] = correction(loss, len(own), passes, may_be_lost=self._measured[key[0]])

    def remember(self, windows: Rows, by_passage: bool) -> None:
        """Give the network these labels. In training it may use those of other passes, or other frames."""
        self._group = self.examples.frames.passage if by_passage else np.arange(len(self.examples.frames))
        links = self.examples.links_of(windows)
        links = links[spread(np.arange(len(links)), MOST_REMEMBERED)]
        if np.ptp(self._group[links.window]):
            self._remembered_group, memory = self._group[links.window], LabelMemory(*links.pairs.shape)
            parts = (links[start : start + LINKS_PER_CALL] for start in range(0, len(links), LINKS_PER_CALL))
            memory.keys = torch.cat([self._inputs(part)["keys"] for part in parts])
            memory.station = torch.from_numpy(links.station).long()
            memory.pairs, memory.shares = self._targets(links, MILD)
            self.network.memory = memory

    def select(self, windows: Rows) -> None:
        passes = len(np.unique(self.examples.frames.passage[windows]))
        self._training_links = min(len(self.examples.links_of(windows)), INDEPENDENT_LINKS * passes)

    def start(self, windows: Rows, generator: np.random.Generator) -> None:
        """Nothing is left to do before the first step."""

    def end_epoch(self) -> None:
        """Nor after an epoch."""

    def training_scores(
        self, windows: Rows, step: int, generator: np.random.Generator
    ) -> tuple[Tensor, Links]:
        links = self.examples.links_of(windows)
        noise = torch.from_numpy(generator.standard_normal((1, HEADINGS, NOISES), np.float32))
        hidden = None
        if len(self._remembered_group):
            hidden = torch.from_numpy(self._group[links.window, None] == self._remembered_group)
        return self._score(links, noise, hidden), links

    @torch.no_grad()
    def scores(self, parts: list[Rows], exact: bool = False) -> Iterator[tuple[Tensor, Links]]:
        links = self.examples.links_of(np.concatenate(parts))
        for start in range(0, len(links), LINKS_PER_CALL):
            yield self._score(part := links[start : start + LINKS_PER_CALL]), part

    def loss(self, scores: Tensor, links: Links) -> Tensor:
        """The cross entropy against the labels' powers, and a prior that holds a few labels back."""
        moved = sum(
            (getattr(self.network, name) - first).square().sum() for name, first in self._prior.items()
        )
        return _cross_entropy(scores, *self._targets(links, SHARP)) + moved / 2 / self._training_links

    @staticmethod
    def merit(figures: dict[str, Any]) -> tuple[float, ...]:
        """On a handful of links, top-1 is too coarse to choose by."""
        return (-figures["loss"],)

    def _score(self, links: Links, noise: Tensor | None = None, hidden: Tensor | None = None) -> Tensor:
        return log_chances(self.network, self._inputs(links), links.station, noise, hidden)

    def _inputs(self, links: Links) -> dict[str, Tensor]:
        corrections = self.corrections[self.examples.frames.site[links.window], links.station]
        return self._radios.inputs(self._prospects(links), corrections)

    @torch.no_grad()
    def _calibration_loss(self, links: Prospects, pairs: Tensor, shares: Tensor, tried: Floats) -> float:
        steady = replace(links, rx_rotation=links.rx_rotation[:, 1::3])
        inputs = self._radios.inputs(steady, np.tile(tried, (len(links), 1)))
        noise = torch.randn(1, HEADINGS // 3, NOISES, generator=torch.Generator().manual_seed(0))
        found = chances(self.network, inputs, noise, SOFT)
        # Where the paths are wrong altogether, a link must not pull on the pose.
        return _cross_entropy((found + 0.1 / found.shape[1]).log(), pairs, shares).item()

    def _link_keys(self, links: Links) -> Rows:
        return links.window * self.corrections.shape[1] + links.station

    def _prospects(self, links: Links) -> Prospects:
        if self._held:
            keys, wanted = self._held[0], self._link_keys(links)
            order = np.argsort(keys, kind="stable")
            rows = order[np.searchsorted(keys, wanted, sorter=order).clip(max=len(keys) - 1)]
            if (keys[rows] == wanted).all():
                return self._held[1][rows]
        site = self.examples.frames.site[links.window]
        cuts = np.union1d(
            np.flatnonzero(np.diff(site)) + 1, np.arange(LINKS_PER_CALL, len(links), LINKS_PER_CALL)
        )
        return Prospects.joined(
            [self._propose(links[rows]) for rows in np.split(np.arange(len(links)), cuts)]
        )

    def _propose(self, links: Links) -> Prospects:
        frames, last = self.examples.frames, self.examples.frames[links.window]
        files = (self._objects[last.site[0]][trajectory] for trajectory in last.trajectory)
        seen = [
            file[number] if file else NOTHING_SEEN for file, number in zip(files, last.number, strict=True)
        ]
        rows, horizon = self.examples.frames_of(links.window), self.examples.model.horizon
        return self._places[last.site[0]].prospects(
            links.station,
            frames.position_m[rows],
            frames.heading_deg[rows],
            seen,
            self.network.tiers,
            horizon,
        )

    def _targets(self, links: Links, exponent: float) -> tuple[Tensor, Tensor]:
        """The known pairs, and their shares: their power over the best pair's, to the `exponent`."""
        power = links.power.astype(float)
        if links.pairs.shape[1] == len(self.network.pair_bias):  # a whole sweep shows its noise floor
            power -= np.nan_to_num(power[:, -1:])
        with np.errstate(invalid="ignore", divide="ignore"):
            shares = np.nan_to_num(power / power[:, :1]) ** exponent
        shares[:, 0] = 1  # also where only the winner is known
        shares /= shares.sum(axis=1, keepdims=True)
        return torch.from_numpy(links.pairs.clip(min=0)).long(), torch.from_numpy(shares).float()


def _cross_entropy(scores: Tensor, pairs: Tensor, shares: Tensor) -> Tensor:
    return -(shares * scores.gather(1, pairs)).sum(dim=1).mean()


def _place(site: Site) -> Place:
    surfaces = read_surfaces(site.files.surfaces) if site.files.surfaces else ()
    return Place(site.stations, site.facts["user_orientation_deg"], *surfaces)

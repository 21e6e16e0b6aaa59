"""From what is known of links to their pairs' chances. Training and live prediction both go through here."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.stats import norm
from torch import Tensor

from pipeline_lib.formats.box_files import Sightings
from pipeline_lib.geometry.boxes import Floats
from pipeline_lib.geometry.devices import BaseStation
from pipeline_lib.geometry.hall import Hall
from pipeline_lib.geometry.poses import rotation, vehicle_rotation
from pipeline_lib.models.beam_terms import beam_terms
from pipeline_lib.models.candidates import KEPT_PATHS, NO_PATH_DB, Candidates, propose
from pipeline_lib.models.forecast import forecast
from pipeline_lib.models.geometry import GeometryNetwork
from pipeline_lib.radio.codebook import Codebook
from pipeline_lib.settings import Vector

HEADINGS = 12
DRAWS_PER_HEADING = 4
NOISES = 2 + KEPT_PATHS
# A base station's correction: yaw, pitch and roll in degrees; a shift of the user's positions along x and y
# in metres, and along its way in frames; and the share by which the beams are closer together.
TURN, SHIFT, LAG, SQUEEZE, CORRECTION_SIZE = (
    np.s_[..., :3],
    np.s_[..., 3:5],
    np.s_[..., 5:6],
    np.s_[..., 6:],
    7,
)


@dataclass(frozen=True)
class Prospects(Candidates):
    """Links at the horizon: their candidate paths, and how their arrays will be turned."""

    tx_rotation: Floats  # as declared
    rx_rotation: Floats  # at each of HEADINGS
    step_m: Floats
    doubt_m: Floats


@dataclass(frozen=True)
class Place:
    """What stays put at a site."""

    stations: Sequence[BaseStation]
    user_orientation_deg: Vector
    hall: Hall | None = None
    boxes: Floats = field(default_factory=lambda: np.empty((0, 7)))

    def prospects(
        self,
        station: NDArray[np.intp],
        position_m: Floats,
        heading_deg: Floats,
        seen: Sequence[Sightings],
        tiers: int,
        horizon: int,
    ) -> Prospects:
        """For links, each with its window of positions and headings, and the objects of its last frame."""
        ahead, tx_m = (
            forecast(position_m, heading_deg, horizon),
            np.array([s.position_m for s in self.stations]),
        )
        hall = self.hall or Hall.open_around(tx_m.mean(axis=0))
        kinds, kind = np.unique(
            hall.sides_around(tx_m[station], ahead.position_m), axis=0, return_inverse=True
        )
        parts = []
        for index, sides in enumerate(kinds):
            rows = np.flatnonzero(kind.ravel() == index)
            ends_m, own = (tx_m[station[rows]], ahead.position_m[rows]), [seen[row] for row in rows.tolist()]
            parts.append(propose(Hall(hall.box, sides), self.boxes, own, tiers, horizon, *ends_m))
        paths = Candidates.joined(parts)[np.argsort(np.argsort(kind.ravel(), kind="stable"))]
        quantiles = norm.ppf((np.arange(HEADINGS) + 0.5) / HEADINGS)
        headings_deg = ahead.heading_deg[:, None] + ahead.heading_spread_deg[:, None] * quantiles
        return Prospects(
            **vars(paths),
            tx_rotation=rotation([each.orientation_deg for each in self.stations])[station],
            rx_rotation=vehicle_rotation(self.user_orientation_deg, headings_deg).astype(np.float32),
            step_m=ahead.step_m,
            doubt_m=ahead.doubt_m,
        )


class Radios:
    """The arrays at both ends. Without `frequency_hz`, paths are added by their powers."""

    def __init__(
        self, codebooks: tuple[Codebook, Codebook], sample_period_s: float, frequency_hz: float | None
    ) -> None:
        self._codebooks, self._timing = codebooks, (sample_period_s, frequency_hz)
        self.pairs = self._codebooks[0].beams * self._codebooks[1].beams

    def inputs(self, links: Prospects, correction: Floats) -> dict[str, Tensor]:
        """Those of `GeometryNetwork`, and the `keys` of its memory."""
        used = np.s_[:, : (links.gain_db > NO_PATH_DB).sum(axis=1).max()]
        shift_m = np.pad(correction[SHIFT], ((0, 0), (0, 1))) + correction[LAG] * links.step_m
        reach_m = links.departure[used] * links.length_m[used][..., None] + shift_m[:, None]
        departure = reach_m / np.linalg.norm(reach_m, axis=2, keepdims=True).clip(min=1e-9)
        departure = departure @ (rotation(correction[TURN]) @ links.tx_rotation)
        departure *= 1 + correction[SQUEEZE][:, None]
        arrival = (links.arrival[used][:, None] @ links.rx_rotation).astype(float)
        facing = links.rx_rotation[:, :, :2, 0].mean(axis=1)
        keys = np.hstack(
            [departure[:, 0, :2], facing, reach_m[:, 0, :2], links.step_m[:, :2]], dtype=np.float32
        )
        arrays = beam_terms(links, departure, arrival, self._codebooks, *self._timing, links.doubt_m)
        arrays |= {"features": links.features[used], "gain_db": links.gain_db[used], "keys": keys}
        return {name: torch.from_numpy(np.ascontiguousarray(each)) for name, each in arrays.items()}


def chances(
    network: GeometryNetwork,
    inputs: dict[str, Tensor],
    noise: Tensor | None = None,
    sharpness: float | None = None,
) -> Tensor:
    """Before the memory. Without `noise`, the draws are always the same."""
    noise = fixed_noise() if noise is None else noise
    return network(inputs, noise[..., : 2 + inputs["gain_db"].shape[1]], sharpness)


def log_chances(
    network: GeometryNetwork,
    inputs: dict[str, Tensor],
    station: NDArray,
    noise: Tensor | None = None,
    hidden: Tensor | None = None,
) -> Tensor:
    """After the memory, of which `hidden` may bar some labels."""
    return network.memory(chances(network, inputs, noise), inputs["keys"], torch.from_numpy(station), hidden)


@cache
def fixed_noise() -> Tensor:
    """Each path takes every quantile once, in its own order."""
    draws = DRAWS_PER_HEADING * HEADINGS
    quantiles = np.tile(norm.ppf((np.arange(draws) + 0.5) / draws), (NOISES, 1)).T
    shuffled = np.random.default_rng(0).permuted(quantiles, axis=0)
    return torch.tensor(shuffled.reshape(DRAWS_PER_HEADING, HEADINGS, NOISES), dtype=torch.float32)

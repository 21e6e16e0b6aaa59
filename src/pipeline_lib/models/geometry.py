"""The `geometry` predictor's network, which knows no site, base station or codebook.

It corrects each candidate path's gain and says how unsure that is. Gains, headings and positions are then
drawn several times, the paths are added in every beam pair, and the draws vote.
"""

import math

import torch
from torch import Tensor, nn

from pipeline_lib.models.candidates import TURN_FEATURES, feature_count
from pipeline_lib.models.memory import LabelMemory

WIDTH = 64
NATS_PER_DB = math.log(10) / 10
FIRST_SHARPNESS = 3.0
FAINTEST = 1e-3  # of the link's power at one antenna; keeps a beam's null finite


class PathNetwork(nn.Module):
    def __init__(self, features: int) -> None:
        super().__init__()
        self.encode = nn.Sequential(nn.Linear(features, WIDTH), nn.SiLU(), nn.Linear(WIDTH, WIDTH), nn.SiLU())
        self.context = nn.Linear(WIDTH, WIDTH, bias=False)
        self.mix = nn.Linear(WIDTH, WIDTH)
        self.head = nn.Linear(WIDTH, 2)
        nn.init.zeros_(self.head.weight)  # so that the untrained network gives the first guess
        nn.init.zeros_(self.head.bias)

    def forward(self, features: Tensor, gain_db: Tensor) -> tuple[Tensor, Tensor]:
        """The mean and the standard deviation of each path's gain in dB, shape (links, paths) each."""
        own = self.encode(features)
        leading = ((gain_db / 10).softmax(dim=1)[..., None] * own).sum(dim=1, keepdim=True)
        shift, spread = self.head(nn.functional.silu(self.mix(own) + self.context(leading))).unbind(dim=2)
        return gain_db + 10 * shift, 16 * torch.sigmoid(spread - 1)


class GeometryNetwork(nn.Module):
    """`paths` is shared by all sites. The rest is what a site's labels may calibrate."""

    def __init__(self, tiers: int, pairs: int, remembered: tuple[int, int] = (0, 1)) -> None:
        super().__init__()
        self.tiers = tiers
        self.paths = PathNetwork(feature_count(tiers))
        self.log_sharpness = nn.Parameter(torch.tensor(math.log(FIRST_SHARPNESS)))
        self.coherence = nn.Parameter(torch.tensor(0.5))  # half the logit of how far phases are trusted
        self.log_doubt = nn.Parameter(torch.tensor(0.0))  # scales the forecast's error
        self.turn_gain_db = nn.Parameter(torch.zeros(TURN_FEATURES.stop - TURN_FEATURES.start))
        self.pair_bias = nn.Parameter(torch.zeros(pairs))  # measured beams are not all equally strong
        self.memory = LabelMemory(*remembered)

    @property
    def shape(self) -> dict:
        return {
            "tiers": self.tiers,
            "pairs": len(self.pair_bias),
            "remembered": tuple(self.memory.pairs.shape),
        }

    def forward(self, inputs: dict[str, Tensor], noise: Tensor, sharpness: float | None = None) -> Tensor:
        """Each pair's probability of being the best, shape (links, pairs).

        Args:
            inputs: The candidates' `features` and `gain_db`, and their `beam_terms`.
            noise: Standard normal, shape (draws per heading, headings, 2 + paths): for x, y and each gain.
            sharpness: The exponent of a draw's powers in its vote, in place of the learnt one.
        """
        features, tx, rx = inputs["features"], inputs["tx"], inputs["rx"]
        mean_db, spread_db = self.paths(features, inputs["gain_db"])
        mean_db = mean_db + 3 * features[..., TURN_FEATURES] @ self.turn_gain_db
        drawn_db = mean_db[:, None, None] + spread_db[:, None, None] * noise[..., 2:]
        log_power = (NATS_PER_DB * drawn_db).log_softmax(dim=3).clamp(min=-25)  # denormals are slow
        first, second = (
            inputs[end][:, None, None].expand(-1, *noise.shape[:2], -1) for end in ("first", "second")
        )
        weight = inputs["weight"][:, None, None] * torch.where(
            first == second, 1, torch.sigmoid(2 * self.coherence)
        )
        size = weight * ((log_power.gather(3, first) + log_power.gather(3, second)) / 2).exp()
        swing_rad = torch.einsum("ltx,dhx->ldht", inputs["swing_rad"], noise[..., :2])
        phase_rad = inputs["phase_rad"][:, None] + self.log_doubt.exp() * swing_rad
        if tx.is_complex() or rx.is_complex():
            tx, terms = tx.to(torch.complex64), size * torch.exp(1j * phase_rad)
        else:
            terms = size * phase_rad.cos()
        power = torch.einsum(
            "lnt,lknr->lktr", tx, (terms[..., None] * rx[:, None]).flatten(1, 2)
        ).real.flatten(2)
        exponent = self.log_sharpness.exp() if sharpness is None else sharpness
        return (exponent * power.clamp(min=FAINTEST).log() + self.pair_bias).softmax(dim=2).mean(dim=1)

    def fit_codebook(self, pairs: int) -> None:
        """Other arrays need no retraining, but what was learnt of single beams is void."""
        if pairs != len(self.pair_bias):
            self.pair_bias = nn.Parameter(torch.zeros(pairs))

    def freeze_for_transfer(self) -> None:
        self.paths.requires_grad_(False)

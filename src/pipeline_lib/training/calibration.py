"""Corrects a base station's declared pose where its labels clearly call for it."""

from collections.abc import Callable

import numpy as np
from scipy.optimize import minimize

from pipeline_lib.geometry.boxes import Floats
from pipeline_lib.models.prospects import CORRECTION_SIZE

# Neighbouring frames are near copies, and share the model's errors. More labels count only as this many.
INDEPENDENT_LINKS, INDEPENDENT_LINKS_PER_PASS = 64, 20
EVIDENCE_PER_UNKNOWN = 1.0  # nats
# How far off each part of a correction is expected to be: of a surveyed station, and of one that is not.
SURVEYED = np.array([3, 3, 3, 0, 0, 0, 0.0])
UNSURVEYED = np.array([10, 3, 3, 3, 3, 5, 0.1])
YAW_STEP_DEG = 10
STARTS = 2  # a row of antennas cannot tell front from back


def correction(mean_loss: Callable[[Floats], float], links: int, passes: int, may_be_lost: bool) -> Floats:
    """The likeliest of no correction, a small turn and, if the station `may_be_lost`, a pose found anew."""
    weight, declared = (
        min(links, INDEPENDENT_LINKS, INDEPENDENT_LINKS_PER_PASS * passes),
        np.zeros(CORRECTION_SIZE),
    )

    def refined(start: Floats, spread: Floats) -> tuple[float, Floats]:
        axes = np.diag(spread)[spread > 0]
        found = minimize(
            lambda unknowns: weight * mean_loss(start + unknowns @ axes) + unknowns @ unknowns / 2,
            np.zeros(len(axes)),
            method="L-BFGS-B",
            options={"eps": 0.01, "ftol": 1e-4, "maxiter": 30},
        )
        return found.fun + EVIDENCE_PER_UNKNOWN * len(axes), start + found.x @ axes

    options = [(weight * mean_loss(declared), declared), refined(declared, SURVEYED)]
    if may_be_lost:
        turns = np.outer(np.arange(YAW_STEP_DEG - 180, 181, YAW_STEP_DEG), np.eye(CORRECTION_SIZE)[0])
        losses = np.array([mean_loss(turn) for turn in turns])
        dips = np.flatnonzero((losses <= np.roll(losses, 1)) & (losses <= np.roll(losses, -1)))
        options += [refined(start, UNSURVEYED) for start in turns[dips[np.argsort(losses[dips])[:STARTS]]]]
    return min(options, key=lambda option: option[0])[1]

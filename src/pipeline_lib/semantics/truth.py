"""What the rays say of samples: which are good, and their target scatterers."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from pipeline_lib.errors import InputError
from pipeline_lib.semantics.samples import NO_TARGET, Sample


@dataclass(frozen=True)
class Truth:
    """Of the samples that have rays."""

    rows: NDArray[np.intp]  # which those are
    threshold_dbm: float
    is_good: NDArray[np.bool_]
    target: NDArray[np.intp]
    passed_over: NDArray[np.intp]  # stronger paths that touch no box


def truth_of(samples: Sequence[Sample], threshold_dbm: float) -> Truth:
    rows = np.flatnonzero([sample.rays is not None for sample in samples])
    traced = [sample for sample in samples if sample.rays]
    is_good = np.array([sample.power_dbm for sample in traced]) > threshold_dbm
    target, passed_over = np.array([sample.target() for sample in traced], np.intp).reshape(-1, 2).T
    return Truth(rows, threshold_dbm, is_good, target, passed_over)


def training_truth(samples: Sequence[Sample], poor_share: float) -> Truth:
    """These samples alone set the threshold. All have rays."""
    if not samples:
        raise InputError("semantics", "no training link has rays", "Give a source site InSite's paths files")
    truth = truth_of(samples, np.quantile([each.power_dbm for each in samples], poor_share, method="lower"))
    if not (truth.is_good.any() and (truth.target != NO_TARGET).any()):
        cause = f"the {len(samples)} training links are all alike in power, or touch no box"
        raise InputError("semantics", cause, "Bring more, with their boxes in the rays' coordinates")
    return truth

"""Eq. 2's shaping pulse, and its transform from taps to subcarriers."""

import numpy as np
from numpy.typing import NDArray

NEAR_SINGULARITY_SAMPLES = 1e-3


def raised_cosine(time_samples: NDArray[np.float64], roll_off: float) -> NDArray[np.float64]:
    """g(t) = sinc(t) cos(pi b t) / (1 - (2 b t)^2) for t in samples, in a form with no 0/0."""
    scaled = roll_off * time_samples
    return np.sinc(time_samples) * (np.pi / 4) * (np.sinc(scaled + 0.5) + np.sinc(scaled - 0.5))


def pulse_taps(delay_samples: NDArray[np.float64], taps: int, roll_off: float) -> NDArray[np.float64]:
    """g(n - delay) for n below `taps` and delays (links, paths), shape (links, paths, taps).

    The angle-sum rules split the numerator into terms of the delay alone and of the tap alone, so no
    sine is taken per tap.
    """
    tap = np.arange(taps, dtype=float)
    whole = np.rint(delay_samples)
    sine = np.sin(np.pi * (whole - delay_samples)) * _alternating(whole) / np.pi
    of_delay = sine[..., None] * _cos_sin(np.pi * roll_off * delay_samples)
    of_tap = _alternating(tap) * _cos_sin(np.pi * roll_off * tap).T
    time = np.stack([np.ones_like(whole), delay_samples], axis=-1) @ np.stack([tap, -np.ones(taps)])
    denominator = np.square(time)
    denominator *= -4 * roll_off**2
    denominator += 1
    denominator *= time
    pulses = np.matmul(of_delay, of_tap, out=time)
    with np.errstate(divide="ignore", invalid="ignore"):
        pulses /= denominator

    for singularity in (0, 0.5 / roll_off, -0.5 / roll_off) if roll_off else (0,):
        nearest = np.clip(np.rint(delay_samples + singularity), 0, taps - 1)
        offset = nearest - delay_samples
        near = np.nonzero(np.abs(offset - singularity) < NEAR_SINGULARITY_SAMPLES)
        pulses[*near, nearest[near].astype(int)] = raised_cosine(offset[near], roll_off)
    return pulses


def fold(pulses: NDArray[np.float64], subcarriers: int) -> NDArray[np.float64]:
    """Add taps that lie K apart, which no subcarrier can tell apart, so that at most K remain."""
    folded = pulses[..., :subcarriers]
    for start in range(subcarriers, pulses.shape[-1], subcarriers):
        late = pulses[..., start : start + subcarriers]
        folded = folded + np.pad(late, ((0, 0), (0, 0), (0, subcarriers - late.shape[-1])))
    return folded


def _alternating(whole: NDArray[np.float64]) -> NDArray[np.float64]:
    """(-1)^whole."""
    return 1 - 2 * whole + 4 * np.floor(whole / 2)


def _cos_sin(angle_rad: NDArray[np.float64]) -> NDArray[np.float64]:
    return np.stack([np.cos(angle_rad), np.sin(angle_rad)], axis=-1)

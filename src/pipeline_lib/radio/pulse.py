"""Eq. 2's shaping pulse, sampled at the taps."""

import numpy as np
from numpy.typing import NDArray

from pipeline_lib.geometry.phasor import phasor
from pipeline_lib.radio.blocking import cache_slices
from pipeline_lib.radio.settings import Radio

NEAR_SINGULARITY_SAMPLES = 1e-3
NO_ROLL_OFF = 1e-20  # the same pulse as 0 in float64, and it can be divided by


def path_taps(delay_samples: NDArray[np.float64], radio: Radio) -> NDArray[np.float64]:
    """g(n - delay) = sinc(t) cos(pi b t) / (1 - (2 b t)^2) at t = n - delay, for delays (links, paths).

    The angle-sum rules split the numerator into terms of the delay alone and of the tap alone, so no sine
    is taken per tap. Taps that lie K apart look alike to every subcarrier, and are added.

    Returns:
        Shape (links, paths, min(N, K)), whose K-point DFT is each path's response on the subcarriers.
    """
    roll_off = max(radio.roll_off, NO_ROLL_OFF)
    tap, whole, pole = np.arange(radio.taps, dtype=float), np.rint(delay_samples), 0.5 / roll_off
    sine = phasor(np.pi * (whole - delay_samples)).imag * _alternating(whole) * (-(pole**2) / np.pi)
    of_delay = sine[..., None] * _cos_sin(np.pi * roll_off * delay_samples)
    of_tap = np.ascontiguousarray(_alternating(tap) * _cos_sin(np.pi * roll_off * tap).T)
    one_and_delay = np.stack([np.ones_like(whole), delay_samples], axis=-1)
    tap_and_minus_one = np.stack([tap, -np.ones_like(tap)])
    singular = _singular_taps(delay_samples, pole, radio.taps)
    singular_values = _slow_raised_cosine(singular[2] - delay_samples[singular[:2]], roll_off)

    period = min(radio.taps, radio.subcarriers)
    folded = np.empty((*delay_samples.shape, period))
    for part in cache_slices(len(folded), 2 * delay_samples.shape[1] * tap.nbytes):
        time = one_and_delay[part] @ tap_and_minus_one  # NumPy multiplies faster than it broadcasts
        denominator = np.square(time)
        denominator -= pole**2
        denominator *= time
        pulses = np.matmul(of_delay[part], of_tap, out=time)
        here = slice(*np.searchsorted(singular[0], (part.start, part.stop)))
        patch = singular[0][here] - part.start, singular[1][here], singular[2][here]
        pulses[patch], denominator[patch] = singular_values[here], 1
        if period == radio.taps:
            np.divide(pulses, denominator, out=folded[part])
        else:
            _fold(np.divide(pulses, denominator, out=pulses), folded[part])
    return folded


def _fold(pulses: NDArray[np.float64], folded: NDArray[np.float64]) -> None:
    period = folded.shape[-1]
    first, second, *rest = (
        pulses[..., start : start + period] for start in range(0, pulses.shape[-1], period)
    )
    shared = second.shape[-1]
    np.add(first[..., :shared], second, out=folded[..., :shared])
    folded[..., shared:] = first[..., shared:]
    for later in rest:
        folded[..., : later.shape[-1]] += later


def _singular_taps(
    delay_samples: NDArray[np.float64], pole: float, taps: int
) -> tuple[NDArray[np.intp], ...]:
    """Link (rising), path and tap where the pulse is at or near 0/0: at t = 0 and t = +-pole."""
    positions = delay_samples[:, None] + np.array([0, pole, -pole])[:, None]
    nearest = np.clip(np.rint(positions), 0, taps - 1)
    link, zero, path = np.nonzero(np.abs(nearest - positions) < NEAR_SINGULARITY_SAMPLES)
    return link, path, nearest[link, zero, path].astype(np.intp)


def _slow_raised_cosine(time_samples: NDArray[np.float64], roll_off: float) -> NDArray[np.float64]:
    """The same pulse in a form with no 0/0."""
    scaled = roll_off * time_samples
    return np.sinc(time_samples) * (np.pi / 4) * (np.sinc(scaled + 0.5) + np.sinc(scaled - 0.5))


def _alternating(whole: NDArray[np.float64]) -> NDArray[np.float64]:
    """(-1)^whole."""
    return 1 - 2 * whole + 4 * np.floor(whole / 2)


def _cos_sin(angle_rad: NDArray[np.float64]) -> NDArray[np.float64]:
    return phasor(angle_rad)[..., None].view(float)

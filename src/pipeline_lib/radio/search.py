"""Eq. 5 without building H: the rate of any beam pair, and the pairs with the highest.

A pair sees path r with the coefficient c_r = alpha_r (w_r^H a_r) (a_t^H w_t). Its mean power over the
subcarriers is the quadratic form c^H G c, where G holds the inner products of the paths' taps, and by
Jensen's inequality log2(1 + mean SNR) is at least its rate. That bound is cheap and may be rough, so it is
taken in float32 for all pairs; rates are taken in float64, for the pairs that the bound cannot rule out.
"""

from functools import reduce
from math import prod

import numpy as np
from numpy.typing import NDArray

from pipeline_lib.radio.channel import path_taps
from pipeline_lib.radio.codebook import Codebook
from pipeline_lib.radio.paths import Paths
from pipeline_lib.radio.ranking import TIE, best_first
from pipeline_lib.radio.settings import Radio

FLOAT32_UNDERFLOW = 1e-30  # covers powers that vanish in float32, relative to the strongest path
ROUND_SIZE = 4


class BeamSweep:
    """The beam pairs of a batch of links. Pair = tx_beam x rx_beams + rx_beam."""

    def __init__(self, paths: Paths, tx: Codebook, rx: Codebook, radio: Radio) -> None:
        strongest = np.abs(paths.gain).max(axis=1, keepdims=True)
        self._snr = strongest**2 / 10 ** (radio.noise_dbm / 10)
        self._subcarriers = radio.subcarriers
        self._taps = None if paths.delay_samples is None else path_taps(paths.delay_samples, radio)
        # (links, paths, beams) each; their Kronecker product along the beams is c, over the strongest gain.
        self._factors = [factor.conj() for factor in tx.responses(paths.departure)]
        self._factors += rx.responses(paths.arrival)
        self._factors[-1] *= (paths.gain / strongest)[..., None]
        self._grid = tuple(factor.shape[-1] for factor in self._factors)

    def rates(self, pairs: NDArray[np.intp], links: NDArray[np.intp] | None = None) -> NDArray[np.float64]:
        """Eq. 5's mean of log2(1 + SNR) in bit/s/Hz for `pairs` (links, count), of all links or some."""
        rows = np.arange(len(pairs)) if links is None else links
        beams = np.unravel_index(pairs, self._grid)
        chosen = (factor[rows[:, None], :, beam] for factor, beam in zip(self._factors, beams, strict=True))
        coefficients = reduce(np.multiply, chosen)
        if self._taps is None:
            power = _power(coefficients).sum(axis=-1, keepdims=True)
        else:
            taps = self._taps if links is None else self._taps[links]
            parts = np.ascontiguousarray(coefficients.swapaxes(1, 2)).view(float)
            impulse_responses = (taps.swapaxes(1, 2) @ parts).view(complex).swapaxes(1, 2)
            spectra = np.empty((*pairs.shape, self._subcarriers), complex)
            power = _power(np.fft.fft(impulse_responses, self._subcarriers, out=spectra))
        power *= self._snr[rows, None]
        return np.log1p(power, out=power).mean(axis=-1) / np.log(2)

    def leading(self, count: int) -> tuple[NDArray[np.intp], NDArray[np.float64]]:
        """The `count` pairs of highest rate, best first, and their rates; shape (links, count) each."""
        bound = self._power_bound()
        order = np.argsort(-bound, axis=1)
        tried = min(count + 1, order.shape[1])
        pairs, rates = _best(order[:, :tried], self.rates(order[:, :tried]), count)
        links = np.arange(len(bound))
        while tried < order.shape[1]:
            next_power = bound[links, order[links, tried]].astype(float) + FLOAT32_UNDERFLOW
            ceiling = np.log1p(self._snr[links, 0] * next_power) / np.log(2)
            links = links[ceiling >= rates[links, -1] - 2 * TIE * rates[links, 0]]
            if not len(links):
                break
            more = order[links, tried : tried + max(ROUND_SIZE, tried // 2)]
            pairs[links], rates[links] = _best(
                np.hstack([pairs[links], more]), np.hstack([rates[links], self.rates(more, links)]), count
            )
            tried += more.shape[1]
        return pairs, rates

    def _power_bound(self) -> NDArray[np.float32]:
        """At least c^H G c for every pair, shape (links, pairs)."""
        links, paths, _ = self._factors[0].shape
        if self._taps is None:
            gram = np.tile(np.eye(paths), (links, 1, 1))
        else:
            gram = self._taps @ self._taps.swapaxes(1, 2)
        # Rounding costs under (R + 16) eps (sum |c_r| sqrt(G_rr))^2, which Cauchy-Schwarz puts on the diagonal.
        np.einsum("lrr->lr", gram)[...] *= 1 + paths * (paths + 16) * float(np.finfo(np.float32).eps)
        coefficients = reduce(_kron, [factor.astype(np.complex64) for factor in self._factors][::-1])
        parts = coefficients.view(np.float32)
        halves = np.einsum("lrp,lrp->lp", parts, gram.astype(np.float32) @ parts)
        return (halves[:, ::2] + halves[:, 1::2]).reshape(links, prod(self._grid))


def _kron(minor: NDArray[np.complex64], major: NDArray[np.complex64]) -> NDArray[np.complex64]:
    return (major[..., :, None] * minor[..., None, :]).reshape(*major.shape[:-1], -1)


def _power(amplitude: NDArray[np.complex128]) -> NDArray[np.float64]:
    return amplitude.real**2 + amplitude.imag**2


def _best(
    pairs: NDArray[np.intp], rates: NDArray[np.float64], count: int
) -> tuple[NDArray[np.intp], NDArray[np.float64]]:
    kept = np.arange(len(pairs))[:, None], best_first(pairs, rates)[:, :count]
    return pairs[kept], rates[kept]


def lone_path_pairs(
    departure: NDArray[np.float64], arrival: NDArray[np.float64], tx: Codebook, rx: Codebook
) -> NDArray[np.intp]:
    """All pairs (links, pairs), best first, for one path each with local unit vectors (links, 1, 3)."""
    factors = tx.responses(departure) + rx.responses(arrival)
    power = reduce(_kron, [_power(factor) for factor in factors[::-1]])[:, 0]
    return best_first(np.broadcast_to(np.arange(power.shape[1]), power.shape), power)

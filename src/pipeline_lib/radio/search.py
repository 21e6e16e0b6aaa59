"""Eq. 5 without building H: the rate of any beam pair, and the pairs with the highest.

A pair sees path r with the coefficient alpha_r x_r, where x_r = (w_r^H a_r) (a_t^H w_t). Its mean power
over the subcarriers is x^T G x*, where G holds the inner products of the paths' impulse responses, and by
Jensen's inequality its rate is at most log2(1 + mean SNR). Cheaper still, the mean power is at most
sum_r |x_r|^2 sum_s |G_rs|. The search takes the cheap bound for all pairs, the mean power for a shortlist,
and rates for the pairs that these cannot rule out, so its result is that of trying every pair. The bounds
are worked out in float32 and raised by its worst error; rates are float64.
"""

from math import prod

import numpy as np
from numpy.typing import NDArray

from pipeline_lib.radio.blocking import cache_slices
from pipeline_lib.radio.codebook import Codebook, kron
from pipeline_lib.radio.paths import Paths
from pipeline_lib.radio.pulse import path_taps
from pipeline_lib.radio.ranking import TIE, best_first
from pipeline_lib.radio.settings import Radio

SHORTLIST_PER_LEADING_PAIR = 6
UNDERFLOW = 1e-20  # of the strongest path's power: far more than float32 can lose to zero


class BeamSweep:
    """The beam pairs of a batch of links. Pair = tx_beam x rx_beams + rx_beam."""

    def __init__(self, paths: Paths, tx: Codebook, rx: Codebook, radio: Radio) -> None:
        self._subcarriers = radio.subcarriers
        self._taps = None if paths.delay_samples is None else path_taps(paths.delay_samples, radio)
        (tx_phase, tx_factors), (rx_phase, rx_factors) = (
            tx.responses(paths.departure),
            rx.responses(paths.arrival),
        )
        self._gain = paths.gain * tx_phase.conj() * rx_phase / 10 ** (radio.noise_dbm / 20)
        # Shape (any, links, paths): a row of each multiplied gives a pair's x.
        self._major, self._minor = _halves([*(factor.conj() for factor in tx_factors), *rx_factors])

    def rates(self, pairs: NDArray[np.intp], links: NDArray[np.intp] | None = None) -> NDArray[np.float64]:
        """Eq. 5's mean of log2(1 + SNR) in bit/s/Hz for `pairs` (links, count), of all links or some."""
        rows = np.arange(len(pairs)) if links is None else links
        rates = np.empty(pairs.shape)
        pair_bytes = 16 * (self._subcarriers + self._gain.shape[1])
        for columns in cache_slices(pairs.shape[1], pair_bytes):
            for part in cache_slices(len(rows), pair_bytes * pairs[0, columns].size):
                snr = self._snr(rows[part], pairs[part, columns])
                rates[part, columns] = np.log1p(snr, out=snr).sum(axis=-1) / (snr.shape[-1] * np.log(2))
        return rates

    def leading(self, count: int) -> tuple[NDArray[np.intp], NDArray[np.float64]]:
        """The `count` pairs of highest rate, best first, and their rates; shape (links, count) each."""
        bound = self._mean_snr_bound(SHORTLIST_PER_LEADING_PAIR * count)
        order = np.argsort(-bound, axis=1)
        tried = min(count + 1, order.shape[1])
        pairs, rates = _best(order[:, :tried], self.rates(order[:, :tried]), count)
        links = np.arange(len(bound))
        while tried < order.shape[1]:
            ceiling = np.log1p(bound[links, order[links, tried]]) / np.log(2)
            links = links[ceiling >= rates[links, -1] - 2 * TIE * rates[links, 0]]
            if not len(links):
                break
            more = order[links, tried : tried + 1 + tried // 3]
            pairs[links], rates[links] = _best(
                np.hstack([pairs[links], more]), np.hstack([rates[links], self.rates(more, links)]), count
            )
            tried += more.shape[1]
        return pairs, rates

    def _snr(self, links: NDArray[np.intp], pairs: NDArray[np.intp]) -> NDArray[np.float64]:
        """Shape (links, count, subcarriers), or (links, count, 1) for the sum of path powers."""
        coefficients = _responses(self._major, self._minor, links, pairs) * self._gain[links, None]
        if self._taps is None:
            return _power(coefficients).sum(axis=-1, keepdims=True)
        count, taps = pairs.shape[1], self._taps.shape[-1]
        rows = slice(links[0], links[-1] + 1) if (np.diff(links) == 1).all() else links  # a slice is no copy
        parts = np.concatenate([coefficients.real, coefficients.imag], axis=1) @ self._taps[rows]
        spectra = np.empty((*pairs.shape, self._subcarriers), complex)
        spectra[..., taps:] = 0
        spectra.real[..., :taps], spectra.imag[..., :taps] = parts[:, :count], parts[:, count:]
        squares = np.square(np.fft.fft(spectra, out=spectra).view(float), out=spectra.view(float))
        return squares[..., ::2] + squares[..., 1::2]

    def _mean_snr_bound(self, shortlisted: int) -> NDArray[np.float64]:
        """At least every pair's mean SNR (links, pairs), and close to it for the `shortlisted` highest."""
        links, paths = self._gain.shape
        bound = np.empty((links, len(self._major) * len(self._minor)))
        shortlisted, strongest = (
            min(shortlisted, bound.shape[1]),
            np.abs(self._gain).max(axis=1, keepdims=True),
        )
        # Each term is rounded under this often, and the terms' sizes add to at most paths x the cheap bound.
        roundings = (0 if self._taps is None else self._taps.shape[-1]) + 2 * paths + 32
        error = roundings * paths * float(np.finfo(np.float32).eps)
        for part in cache_slices(links, 8 * paths * shortlisted):
            major, minor = single_precision(self._major[:, part]), single_precision(self._minor[:, part])
            gram = self._gram(part, single_precision(self._gain[part] / strongest[part]))
            weighted = _power(major) * np.einsum("lrs->lr", np.abs(gram))
            cheap = (weighted.swapaxes(0, 1) @ _power(minor).transpose(1, 2, 0)).reshape(len(gram), -1)
            rows, slack = np.arange(len(gram)), error * cheap + UNDERFLOW
            shortlist = np.argpartition(cheap, -shortlisted, axis=1)[:, -shortlisted:]
            responses = _responses(major, minor, rows, shortlist)
            mean_snr = np.abs(np.einsum("lcp,lcp->lc", responses @ gram, responses.conj()))
            cheap.put(rows[:, None] * cheap.shape[1] + shortlist, mean_snr)
            np.multiply(cheap + slack, strongest[part] ** 2, out=bound[part])
        return bound

    def _gram(self, part: slice, gain: NDArray) -> NDArray:
        """G, shape (links, paths, paths). Real responses see only its real part."""
        if np.iscomplexobj(self._major) or np.iscomplexobj(self._minor):
            products = gain[:, :, None] * gain[:, None].conj()
        else:
            products = np.stack([gain.real, gain.imag], axis=2) @ np.stack([gain.real, gain.imag], axis=1)
        if self._taps is None:
            return products * np.eye(gain.shape[1], dtype=np.float32)
        taps = single_precision(self._taps[part])
        products *= taps @ taps.swapaxes(1, 2)
        return products


def lone_path_pairs(
    departure: NDArray[np.float64], arrival: NDArray[np.float64], tx: Codebook, rx: Codebook
) -> NDArray[np.intp]:
    """All pairs (links, pairs), best first, for one path each with local unit vectors (links, 1, 3)."""
    power = _power(kron([*tx.responses(departure)[1], *rx.responses(arrival)[1]])[..., 0].T)
    return best_first(np.broadcast_to(np.arange(power.shape[1]), power.shape), power)


def _responses(major: NDArray, minor: NDArray, links: NDArray[np.intp], pairs: NDArray[np.intp]) -> NDArray:
    """x, shape (links, count, paths)."""
    _, size, paths = major.shape
    major_rows, minor_rows = (index * size + links[:, None] for index in np.divmod(pairs, len(minor)))
    return major.reshape(-1, paths).take(major_rows, axis=0) * minor.reshape(-1, paths).take(
        minor_rows, axis=0
    )


def single_precision(values: NDArray) -> NDArray:
    return values.astype(np.complex64 if np.iscomplexobj(values) else np.float32)


def _power(amplitudes: NDArray) -> NDArray:
    return np.square(np.abs(amplitudes) if np.iscomplexobj(amplitudes) else amplitudes)


def _halves(factors: list[NDArray]) -> tuple[NDArray, NDArray]:
    """Two factors with the same Kronecker product, as small as they can be."""
    sizes = [len(factor) for factor in factors]
    cut = min(range(1, len(sizes)), key=lambda cut: prod(sizes[:cut]) + prod(sizes[cut:]))
    return kron(factors[:cut]), kron(factors[cut:])


def _best(
    pairs: NDArray[np.intp], rates: NDArray[np.float64], count: int
) -> tuple[NDArray[np.intp], NDArray[np.float64]]:
    kept = np.arange(len(pairs))[:, None], best_first(pairs, rates)[:, :count]
    return pairs[kept], rates[kept]

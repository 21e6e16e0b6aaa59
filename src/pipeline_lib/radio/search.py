"""Eq. 5 without building H: the rate of any beam pair, and the pairs with the highest.

A pair sees path r with the coefficient c_r = alpha_r (w_r^H a_r) (a_t^H w_t). Its mean power over the
subcarriers is c^H G c, where G holds the inner products of the paths' taps, and by Jensen's inequality its
rate is at most log2(1 + mean SNR). Cheaper still, c^H G c is at most (sum_r |c_r| sqrt(G_rr))^2. The search
takes the cheap bound for all pairs, the mean power for a shortlist, and rates for the pairs that these
cannot rule out, so its result is that of trying every pair.
"""

import numpy as np
from numpy.typing import NDArray

from pipeline_lib.radio.blocking import cache_slices
from pipeline_lib.radio.codebook import Codebook
from pipeline_lib.radio.paths import Paths
from pipeline_lib.radio.pulse import path_taps
from pipeline_lib.radio.ranking import TIE, best_first
from pipeline_lib.radio.settings import Radio

SHORTLIST_PER_LEADING_PAIR = 5
ROUNDING = 1e-12  # of the cheap bound: more than the error of c^H G c, even where paths cancel


class BeamSweep:
    """The beam pairs of a batch of links. Pair = tx_beam x rx_beams + rx_beam."""

    def __init__(self, paths: Paths, tx: Codebook, rx: Codebook, radio: Radio) -> None:
        self._subcarriers = radio.subcarriers
        self._taps = None if paths.delay_samples is None else path_taps(paths.delay_samples, radio)
        # Shape (links, beams, paths); a row of each multiplied gives c / sigma.
        self._tx = tx.responses(paths.departure)
        np.conj(self._tx, out=self._tx)
        self._rx = rx.responses(paths.arrival) * (paths.gain[:, None] / 10 ** (radio.noise_dbm / 20))

    def rates(self, pairs: NDArray[np.intp], links: NDArray[np.intp] | None = None) -> NDArray[np.float64]:
        """Eq. 5's mean of log2(1 + SNR) in bit/s/Hz for `pairs` (links, count), of all links or some."""
        rows = np.arange(len(pairs)) if links is None else links
        rates = np.empty(pairs.shape)
        pair_bytes = 16 * (self._subcarriers + self._rx.shape[-1])
        for columns in cache_slices(pairs.shape[1], pair_bytes):
            for part in cache_slices(len(rows), pair_bytes * pairs[0, columns].size):
                snr = self._snr(rows[part], pairs[part, columns])
                rates[part, columns] = np.log1p(snr, out=snr).mean(axis=-1) / np.log(2)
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

    def _coefficients(self, links: NDArray[np.intp], pairs: NDArray[np.intp]) -> NDArray[np.float64]:
        """c / sigma, shape (links, paths, 2 x count), real and imaginary parts in turn."""
        tx_beams, rx_beams = np.divmod(pairs, self._rx.shape[1])
        products = self._tx[links[:, None], tx_beams]
        products *= self._rx[links[:, None], rx_beams]
        return np.ascontiguousarray(products.swapaxes(1, 2)).view(float)

    def _snr(self, links: NDArray[np.intp], pairs: NDArray[np.intp]) -> NDArray[np.float64]:
        """Shape (links, count, subcarriers), or (links, count, 1) for the sum of path powers."""
        parts = self._coefficients(links, pairs)
        if self._taps is None:
            return _inner_products(parts, parts)[..., None]
        impulse_responses = (self._taps[links].swapaxes(1, 2) @ parts).view(complex).swapaxes(1, 2)
        spectra = np.zeros((*pairs.shape, self._subcarriers), complex)
        spectra[..., : impulse_responses.shape[-1]] = impulse_responses
        np.fft.fft(spectra, out=spectra)
        return spectra.real**2 + spectra.imag**2

    def _mean_snr_bound(self, shortlisted: int) -> NDArray[np.float64]:
        """At least every pair's mean SNR (links, pairs), and close to it for the `shortlisted` highest."""
        links, _, paths = self._rx.shape
        if self._taps is None:
            gram = np.tile(np.eye(paths), (links, 1, 1))
        else:
            gram = self._taps @ self._taps.swapaxes(1, 2)
        rx_gains = np.abs(self._rx) * np.sqrt(np.diagonal(gram, axis1=1, axis2=2))[:, None]
        bound = np.square(np.abs(self._tx) @ rx_gains.swapaxes(1, 2)).reshape(links, -1)
        shortlist = np.argpartition(bound, -min(shortlisted, bound.shape[1]), axis=1)[:, -shortlisted:]
        for part in cache_slices(links, 16 * paths * shortlist.shape[1]):
            rows = np.arange(links)[part]
            parts = self._coefficients(rows, shortlist[part])
            chosen = rows[:, None], shortlist[part]
            bound[chosen] = np.abs(_inner_products(parts, gram[part] @ parts)) + ROUNDING * bound[chosen]
        return bound


def lone_path_pairs(
    departure: NDArray[np.float64], arrival: NDArray[np.float64], tx: Codebook, rx: Codebook
) -> NDArray[np.intp]:
    """All pairs (links, pairs), best first, for one path each with local unit vectors (links, 1, 3)."""
    gains = np.abs(tx.responses(departure)) * np.abs(rx.responses(arrival)).swapaxes(1, 2)
    power = gains.reshape(len(gains), -1) ** 2
    return best_first(np.broadcast_to(np.arange(power.shape[1]), power.shape), power)


def _inner_products(left: NDArray[np.float64], right: NDArray[np.float64]) -> NDArray[np.float64]:
    """Re(left^H right) over the paths, for arrays laid out like `_coefficients`."""
    halves = np.einsum("lrp,lrp->lp", left, right)
    return halves[:, ::2] + halves[:, 1::2]


def _best(
    pairs: NDArray[np.intp], rates: NDArray[np.float64], count: int
) -> tuple[NDArray[np.intp], NDArray[np.float64]]:
    kept = np.arange(len(pairs))[:, None], best_first(pairs, rates)[:, :count]
    return pairs[kept], rates[kept]

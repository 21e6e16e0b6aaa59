"""The channel matrices of Eq. 2."""

import numpy as np
from numpy.typing import NDArray

from pipeline_lib.radio.codebook import steering
from pipeline_lib.radio.paths import Paths
from pipeline_lib.radio.pulse import path_taps
from pipeline_lib.radio.settings import Radio


def channel_matrices(paths: Paths, radio: Radio, subcarriers: NDArray[np.intp]) -> NDArray[np.complex128]:
    """H[k] = sum_n sum_r alpha_r exp(-j 2 pi k n / K) g(n Ts - tau_r) a_r a_t^H in sqrt(mW).

    Returns:
        Shape (links, subcarriers, Nr, Nt).
    """
    assert paths.delay_samples is not None
    spectra = np.fft.fft(path_taps(paths.delay_samples, radio), radio.subcarriers)[..., subcarriers]
    received = paths.gain * steering(radio.user.shape, paths.arrival)
    weighted = np.einsum("lpk,rlp->lkrp", spectra, received)
    return weighted @ steering(radio.base_station.shape, paths.departure).conj().transpose(1, 2, 0)[:, None]

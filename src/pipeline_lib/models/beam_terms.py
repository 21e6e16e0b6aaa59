"""A link's power in every beam pair as a sum of terms: one for each path, and some for two that interfere.

Two paths that part only at a wall or the floor, such as the direct one and its echo from the wall behind the
base station, keep their phase difference over centimetres of the user's way. A forecast can know it.
"""

import numpy as np
from numpy.typing import NDArray

from pipeline_lib.geometry.boxes import Floats
from pipeline_lib.models.candidates import LONE, Candidates
from pipeline_lib.radio.codebook import Codebook, kron
from pipeline_lib.radio.search import single_precision

SPEED_OF_LIGHT_M_S = 299_792_458.0
ECHO_TERMS = 12


def beam_terms(
    paths: Candidates,
    departure: Floats,
    arrival: Floats,
    codebooks: tuple[Codebook, Codebook],
    sample_period_s: float,
    frequency_hz: float | None,
    doubt_m: Floats,
) -> dict[str, NDArray]:
    """Without a frequency, only the paths' powers are added.

    Args:
        departure: In the base station's axes, shape (links, paths, 3).
        arrival: In the user's at each heading, shape (links, headings, paths, 3).
        doubt_m: The standard deviation of each link's forecast position.

    Returns:
        Each term's paths `first` and `second`, and its `weight` (links, terms); the products of their
        responses `tx` (links, terms, beams) and `rx` (links, headings, terms, beams); its `phase_rad` (links,
        headings, terms); and `swing_rad` (links, terms, 2), which one `doubt_m` along x or y adds to that.
    """
    links, headings, count, _ = arrival.shape
    tx_phase, tx_factors = codebooks[0].responses(departure)
    rx_phase, rx_factors = codebooks[1].responses(arrival.reshape(links, -1, 3))
    tx, rx = (
        np.moveaxis(kron([single_precision(f) for f in factors]), 0, -1)
        for factors in (tx_factors, rx_factors)
    )
    tx, rx = tx.conj(), rx.reshape(links, headings, count, -1).swapaxes(1, 2)

    wavenumber = 2 * np.pi * (frequency_hz or 0) / SPEED_OF_LIGHT_M_S
    link, (first, second) = np.arange(links)[:, None], np.triu_indices(count * bool(frequency_hz), 1)
    length_m, toward = paths.length_m[:, :count].astype(float), paths.arrival[:, :count, :2]
    weight = 2 * np.sinc((length_m[:, first] - length_m[:, second]) / (SPEED_OF_LIGHT_M_S * sample_period_s))
    weight *= (paths.family[:, first] == paths.family[:, second]) & (paths.family[:, first] != LONE)
    swing_rad = wavenumber * doubt_m[:, None, None] * (toward[:, first] - toward[:, second])
    size = np.abs(weight) * 10 ** ((paths.gain_db[:, first] + paths.gain_db[:, second]) / 20)
    chosen = np.argsort(-size / (1 + np.vecdot(swing_rad, swing_rad) / 4), axis=1, kind="stable")[
        :, :ECHO_TERMS
    ]

    own = np.broadcast_to(np.arange(count), (links, count))
    first, second = np.hstack([own, first[chosen]]), np.hstack([own, second[chosen]])
    field = (paths.sign[:, :count] * np.exp(-1j * wavenumber * length_m) * tx_phase.conj())[..., None]
    field = field * rx_phase.reshape(links, headings, count).swapaxes(1, 2)
    return {
        "first": first,
        "second": second,
        "tx": tx[link, first] * tx[link, second].conj(),
        "rx": (rx[link, first] * rx[link, second].conj()).swapaxes(1, 2),
        "weight": single_precision(np.hstack([np.ones(own.shape), weight[link, chosen]])),
        "phase_rad": single_precision(
            np.angle(field[link, first] * field[link, second].conj()).swapaxes(1, 2)
        ),
        "swing_rad": single_precision(np.hstack([np.zeros((*own.shape, 2)), swing_rad[link, chosen]])),
    }

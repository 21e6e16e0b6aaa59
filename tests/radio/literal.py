"""Eq. 2 to 5 as the paper writes them, loop by loop, sharing no code with the library."""

import cmath
import math

import numpy as np


def raised_cosine(t, period, roll_off):
    x = t / period
    sinc = math.sin(math.pi * x) / (math.pi * x) if x else 1.0
    if abs(abs(2 * roll_off * x) - 1) < 1e-9:
        return math.pi / 4 * sinc
    return sinc * math.cos(math.pi * roll_off * x) / (1 - (2 * roll_off * x) ** 2)


def steering(shape, zenith_deg, azimuth_deg, rotation):
    zenith, azimuth = math.radians(zenith_deg), math.radians(azimuth_deg)
    direction = [math.sin(zenith) * math.cos(azimuth), math.sin(zenith) * math.sin(azimuth), math.cos(zenith)]
    along_x, along_y = (
        [cmath.exp(1j * math.pi * n * np.dot(direction, rotation[:, axis])) for n in range(shape[axis])]
        for axis in (0, 1)
    )
    return np.kron(along_y, along_x)


def dft_beams(array):
    along_x, along_y = (
        [
            [cmath.exp(2j * math.pi * m * n / (size * density)) / math.sqrt(size) for n in range(size)]
            for m in range(size * density)
        ]
        for size, density in zip(array.shape, array.oversampling, strict=True)
    )
    return [np.kron(y, x) for y in along_y for x in along_x]


def terms(paths, radio, tx_rotation, rx_rotation):
    """The strongest paths, each with its alpha a_r a_t^H."""
    for path in sorted(paths, key=lambda path: -path["power_dbm"])[: radio.max_paths]:
        alpha = 10 ** (path["power_dbm"] / 20) * cmath.exp(1j * math.radians(path["phase_deg"] or 0))
        a_r = steering(radio.user.shape, path["aoa_zenith_deg"], path["aoa_azimuth_deg"], rx_rotation)
        a_t = steering(radio.base_station.shape, path["aod_zenith_deg"], path["aod_azimuth_deg"], tx_rotation)
        yield path["delay_s"], alpha * np.outer(a_r, a_t.conj())


def channel(paths, radio, tx_rotation=np.eye(3), rx_rotation=np.eye(3)):  # noqa: B008
    kept = list(terms(paths, radio, tx_rotation, rx_rotation))
    first_s = min(delay_s for delay_s, _ in kept)
    period, size = radio.sample_period_s, radio.subcarriers
    matrices = np.zeros((size, radio.user.elements, radio.base_station.elements), complex)
    for n in range(radio.taps):
        tap = 0
        for delay_s, matrix in kept:
            tap = tap + raised_cosine(n * period - (delay_s - first_s), period, radio.roll_off) * matrix
        for k in range(size):
            matrices[k] += cmath.exp(-2j * math.pi * k * n / size) * tap
    return matrices


def rates(paths, radio, tx_rotation=np.eye(3), rx_rotation=np.eye(3), tx_beams=None):  # noqa: B008
    """Every pair's rate, in the order of pair indices."""
    coherent = all(path["phase_deg"] is not None for path in paths)
    if coherent:
        matrices = channel(paths, radio, tx_rotation, rx_rotation)
    else:
        matrices = np.array([matrix for _, matrix in terms(paths, radio, tx_rotation, rx_rotation)])
    found, rx_beams = [], dft_beams(radio.user)
    for w_t in dft_beams(radio.base_station) if tx_beams is None else tx_beams:
        for w_r in rx_beams:
            snr = np.abs(w_r.conj() @ matrices @ w_t) ** 2 / 10 ** (radio.noise_dbm / 10)
            found.append(np.mean(np.log1p(snr if coherent else snr.sum())) / math.log(2))
    return np.array(found)

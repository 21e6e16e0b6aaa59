"""Parsing and labelling as a DeepMIMO user would write them.

As a program, `python -m benchmarks.deepmimo_peer rays|label FOLDER` prints CSV for a folder of paths files.
"""

import io
import sys
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path

import deepmimo
import numpy as np
import pandas as pd
from deepmimo import consts
from deepmimo.converters.wireless_insite.p2m_parser import paths_parser
from numpy.typing import NDArray

from pipeline_lib.radio.codebook import dft_codebook
from pipeline_lib.radio.settings import Radio

Columns = dict[str, NDArray[np.floating]]  # each of shape (links, paths), padded with NaN

KEYS = {
    "power_dbm": consts.POWER_PARAM_NAME,
    "phase_deg": consts.PHASE_PARAM_NAME,
    "delay_s": consts.DELAY_PARAM_NAME,
    "aod_zenith_deg": consts.AOD_EL_PARAM_NAME,
    "aod_azimuth_deg": consts.AOD_AZ_PARAM_NAME,
    "aoa_zenith_deg": consts.AOA_EL_PARAM_NAME,
    "aoa_azimuth_deg": consts.AOA_AZ_PARAM_NAME,
}
INTO_YZ_PLANE_DEG = (90, 0, 90)  # turns Beamsight's arrays to lie like DeepMIMO's
SWEEP_VALUES = 1 << 18  # channel values swept at a time, to stay in the cache
CHANNEL_VALUES = 1 << 21  # and asked of DeepMIMO at a time


def parse_paths(path: Path) -> Columns:
    with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):
        matrices = paths_parser(str(path))
    return {name: matrices[key] for name, key in KEYS.items()}


def best_pairs(columns: Columns, radio: Radio) -> tuple[NDArray[np.intp], NDArray[np.float32]]:
    """Each link's winner and its rate, for arrays in the y-z plane."""
    tx = dft_codebook(radio.base_station.shape).weights.T.astype(np.complex64)
    rx = dft_codebook(radio.user.shape).weights.conj().T.astype(np.complex64)
    snr = np.float32(radio.subcarriers / 10 ** (radio.noise_dbm / 10))
    per_link = len(tx) * len(rx) * radio.subcarriers
    chunk, step = CHANNEL_VALUES // per_link, max(1, SWEEP_VALUES // per_link)
    batches = []
    for first in range(0, len(columns["power_dbm"]), chunk):
        channels = _channels({name: column[first : first + chunk] for name, column in columns.items()}, radio)
        for start in range(0, len(channels), step):
            steered = tx @ channels[start : start + step]
            swept = (rx @ steered.reshape(len(steered), len(rx), -1)).reshape(steered.shape)
            rates = np.log2(1 + snr * np.abs(swept) ** 2).mean(axis=-1)
            batches.append(rates.swapaxes(1, 2).reshape(len(rates), -1))
    rates = np.concatenate(batches)
    return rates.argmax(axis=1), rates.max(axis=1)


def _channels(columns: Columns, radio: Radio) -> NDArray[np.complex64]:
    """Shape (links, Nr, Nt, K)."""
    links = len(columns["power_dbm"])
    dataset = deepmimo.Dataset(
        {
            "power": columns["power_dbm"],
            "phase": columns["phase_deg"],
            "delay": columns["delay_s"] - np.nanmin(columns["delay_s"], axis=1, keepdims=True),
            "aod_el": 180 - columns["aod_zenith_deg"],
            "aod_az": -columns["aod_azimuth_deg"],
            "aoa_el": columns["aoa_zenith_deg"],
            "aoa_az": columns["aoa_azimuth_deg"],
            "rx_pos": np.zeros((links, 3)),
            "tx_pos": np.zeros((1, 3)),
            "scene": deepmimo.Scene(),
        }
    )
    parameters = deepmimo.ChannelParameters(
        bs_antenna={"shape": np.array(radio.base_station.shape)},
        ue_antenna={"shape": np.array(radio.user.shape)},
        ofdm={
            "subcarriers": radio.subcarriers,
            "selected_subcarriers": np.arange(radio.subcarriers),
            "bandwidth": 1 / radio.sample_period_s,
        },
    )
    with redirect_stderr(io.StringIO()):  # its progress bar
        return dataset.compute_channels(parameters)


def _print_csv(command: str, folder: Path) -> None:
    files = [parse_paths(path) for path in sorted(folder.rglob("*.paths.*.p2m"))]
    columns = {name: np.full((len(files), consts.MAX_PATHS), np.nan, np.float32) for name in KEYS}
    for link, file in enumerate(files):  # each has one receiver
        for name, (row,) in file.items():
            columns[name][link, : len(row)] = row
    if command == "rays":
        present = ~np.isnan(columns["power_dbm"])
        table = {"frame": present.nonzero()[0]} | {name: column[present] for name, column in columns.items()}
    else:
        table = dict(zip(("pair", "rate"), best_pairs(columns, Radio()), strict=True))
    pd.DataFrame(table).to_csv(sys.stdout, index=False)


if __name__ == "__main__":
    _print_csv(sys.argv[1], Path(sys.argv[2]))

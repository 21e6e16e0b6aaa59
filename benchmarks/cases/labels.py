"""Rays to the best beam pair, against DeepMIMO's channels and a vectorised sweep.

Both sides get the same 25 paths per link, arrays, DFT codebooks and K subcarriers. DeepMIMO's conventions
are matched so:

- Its arrays lie in the y-z plane, so Beamsight's are turned into that plane.
- It has a_t^T for Eq. 2's a_t^H, so it gets mirrored departure directions, which conjugate a_t.
- It divides the power among the subcarriers and takes delays as given, so the SNR is scaled back by K and
  it gets delays from the first arrival.
- It has no raised cosine. It is timed in its fastest mode, with no pulse and in complex64, and finds the
  winner alone; Beamsight applies the pulse over 128 taps and ranks the default number of pairs in float64.
  The two models coincide where delays are whole samples, so agreement is checked on the same rays with
  their delays rounded.
"""

import contextlib
import io
import resource
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from benchmarks.measure import Comparison, timed
from pipeline_lib.formats.ray_table import LINK_KEY, RayTable
from pipeline_lib.geometry.poses import rotation
from pipeline_lib.labelling import label_rays, load_codebook
from pipeline_lib.radio.settings import Array, Radio

Columns = dict[str, NDArray[np.float64]]  # each of shape (links, paths)

PATHS = 25
CASES = {
    "labels_small": (Radio(subcarriers=64), (500, 10_000)),
    "labels_large": (Radio(user=Array(shape=(4, 4))), (200, 2_000)),
}
INTO_YZ_PLANE = rotation((90, 0, 90))
SWEEP_VALUES = 1 << 18  # the baseline sweeps this many channel values at a time, to stay in the cache
CHANNEL_VALUES = 1 << 21  # and asks DeepMIMO for this many


def compare(scratch: Path) -> Iterator[Comparison]:
    for case, (radio, sizes) in CASES.items():
        _check_agreement(radio)
        for links in sizes:
            yield _time_both(case, radio, links)


def peak_memory_bytes(links: int = 100_000) -> int:
    """The peak resident memory of a new process that labels 16 x 16 by 4 x 4 arrays with K = 2048."""
    command = [sys.executable, "-m", "benchmarks.cases.labels", str(links)]
    return int(subprocess.check_output(command, cwd=Path(__file__).parents[2]))


def _time_both(case: str, radio: Radio, links: int) -> Comparison:
    columns = _indoor_rays(links)
    rays, turns = _ray_table(columns), np.tile(INTO_YZ_PLANE, (links, 1, 1))
    baseline_s, _ = timed(lambda: _deepmimo_labels(columns, radio), repeats=2)
    beamsight_s, _ = timed(lambda: label_rays(rays, radio, turns, turns), repeats=3)
    return Comparison(
        case, f"{links} links", "DeepMIMO channels and a vectorised sweep", baseline_s, beamsight_s
    )


def _check_agreement(radio: Radio, links: int = 200) -> None:
    columns = _indoor_rays(links)
    columns["delay_s"] = np.rint(columns["delay_s"] / radio.sample_period_s) * radio.sample_period_s
    turns = np.tile(INTO_YZ_PLANE, (links, 1, 1))
    labels = label_rays(_ray_table(columns), radio, turns, turns)
    pairs, rates = _deepmimo_labels(columns, radio)
    same_pairs = pairs.tolist() == [leading[0] for leading in labels["pairs"].to_pylist()]
    if not same_pairs or not np.allclose(rates, labels["rate"].to_numpy(), rtol=1e-4):
        raise AssertionError("DeepMIMO and Beamsight disagree on the labels")


def _indoor_rays(links: int) -> Columns:
    """Paths from all round, fading with their delay, and a direct path 10 dB stronger on half the links."""
    rng = np.random.default_rng(0)
    shape = links, PATHS
    excess_s = np.minimum(rng.exponential(80e-9, shape), 550e-9)
    excess_s[:, 0] = 0
    power_dbm = rng.uniform(-100, -85, (links, 1)) - excess_s / 20e-9 + rng.normal(0, 4, shape)
    power_dbm[::2, 0] += 10
    columns = {"power_dbm": power_dbm, "phase_deg": rng.uniform(-180, 180, shape), "delay_s": 1e-7 + excess_s}
    for end in ("aod", "aoa"):
        columns[f"{end}_zenith_deg"] = rng.uniform(45, 135, shape)
        columns[f"{end}_azimuth_deg"] = rng.uniform(-180, 180, shape)
    return columns


def _ray_table(columns: Columns) -> RayTable:
    links = len(columns["power_dbm"])
    key = dict.fromkeys(LINK_KEY, np.ones(links, int)) | {"rx": np.arange(1, links + 1)}
    rays = {name: np.repeat(column, PATHS) for name, column in key.items()}
    rays |= {name: column.ravel() for name, column in columns.items()}
    return RayTable(pa.table(rays), pa.table(key | {"paths": np.full(links, PATHS)}))


def _deepmimo_labels(columns: Columns, radio: Radio) -> tuple[NDArray[np.intp], NDArray[np.float32]]:
    tx = load_codebook(radio.base_station).weights.T.astype(np.complex64)
    rx = load_codebook(radio.user).weights.conj().T.astype(np.complex64)
    snr = np.float32(radio.subcarriers / 10 ** (radio.noise_dbm / 10))
    per_link = len(tx) * len(rx) * radio.subcarriers
    chunk, step = CHANNEL_VALUES // per_link, max(1, SWEEP_VALUES // per_link)
    batches = []
    for first in range(0, len(columns["power_dbm"]), chunk):
        channels = _deepmimo_channels(
            {name: column[first : first + chunk] for name, column in columns.items()}, radio
        )
        for start in range(0, len(channels), step):
            steered = tx @ channels[start : start + step]
            swept = (rx @ steered.reshape(len(steered), len(rx), -1)).reshape(steered.shape)
            rates = np.log2(1 + snr * np.abs(swept) ** 2).mean(axis=-1)
            batches.append(rates.swapaxes(1, 2).reshape(len(rates), -1))
    rates = np.concatenate(batches)
    return rates.argmax(axis=1), rates.max(axis=1)


def _deepmimo_channels(columns: Columns, radio: Radio) -> NDArray[np.complex64]:
    """Shape (links, Nr, Nt, K)."""
    import deepmimo  # not in the process whose memory is measured

    links = len(columns["power_dbm"])
    dataset = deepmimo.Dataset(
        {
            "power": columns["power_dbm"],
            "phase": columns["phase_deg"],
            "delay": columns["delay_s"] - columns["delay_s"].min(axis=1, keepdims=True),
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
    with contextlib.redirect_stderr(io.StringIO()):  # its progress bar
        return dataset.compute_channels(parameters)


if __name__ == "__main__":
    largest = Radio(base_station=Array(shape=(16, 16)), user=Array(shape=(4, 4)), subcarriers=2048)
    label_rays(_ray_table(_indoor_rays(int(sys.argv[1]))), largest)
    print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024))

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

Both may use the same threads: Beamsight shares the links among them, and the baseline its matrix products.

The case ends with the peak memory of `beamsight label` on 100,000 links, 16 x 16 by 4 x 4, K = 2048.
"""

import json
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa

from benchmarks.deepmimo_peer import INTO_YZ_PLANE_DEG, Columns, best_pairs
from benchmarks.measure import Comparison, timed
from pipeline_lib.formats.ray_table import LINK_KEY, LINK_SCHEMA, RAY_SCHEMA, RayTable, write_ray_table
from pipeline_lib.geometry.poses import rotation
from pipeline_lib.labelling import label_rays
from pipeline_lib.radio.settings import Array, Radio

PATHS = 25
CASES = {
    "labels_small": (Radio(subcarriers=64), (500, 10_000)),
    "labels_large": (Radio(user=Array(shape=(4, 4))), (200, 1_000)),
}
INTO_YZ_PLANE = rotation(INTO_YZ_PLANE_DEG)
LARGEST = {"base_station": {"shape": [16, 16]}, "user": {"shape": [4, 4]}, "subcarriers": 2048}
MAX_MEMORY_BYTES = 2e9
# A process starts with the peak of its parent, so a small one stands between.
PRINT_PEAK = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * (1 if sys.platform == "darwin" else 1024))
"""


def compare(scratch: Path) -> Iterator[Comparison]:
    for case, (radio, sizes) in CASES.items():
        _check_agreement(radio)
        for links in sizes:
            yield _time_both(case, radio, links)
    peak_bytes = peak_memory_bytes(scratch)
    print(f"labels: 100,000 links of the largest set-up peak at {peak_bytes / 1e9:.2f} GB")
    if peak_bytes > MAX_MEMORY_BYTES:
        raise AssertionError("labelling takes too much memory")


def peak_memory_bytes(scratch: Path, links: int = 100_000) -> int:
    rays, config, labels = (scratch / name for name in ("rays.parquet", "largest.yaml", "labels.parquet"))
    write_ray_table([_ray_table(_indoor_rays(links))], rays)
    config.write_text(json.dumps({"radio": LARGEST}))
    command = [Path(sys.executable).with_name("beamsight"), "label", rays, "--config", config, "-o", labels]
    return int(subprocess.check_output([sys.executable, "-c", PRINT_PEAK, *command]))


def _time_both(case: str, radio: Radio, links: int) -> Comparison:
    columns = _indoor_rays(links)
    rays, turns = _ray_table(columns), np.tile(INTO_YZ_PLANE, (links, 1, 1))
    baseline_s, _ = timed(lambda: best_pairs(columns, radio), repeats=3 if links > 500 else 7)
    beamsight_s, _ = timed(lambda: label_rays(rays, radio, turns, turns), repeats=3 if links > 500 else 7)
    return Comparison(
        case, f"{links} links", "DeepMIMO channels and a vectorised sweep", baseline_s, beamsight_s
    )


def _check_agreement(radio: Radio, links: int = 200) -> None:
    columns = _indoor_rays(links)
    columns["delay_s"] = np.rint(columns["delay_s"] / radio.sample_period_s) * radio.sample_period_s
    turns = np.tile(INTO_YZ_PLANE, (links, 1, 1))
    labels = label_rays(_ray_table(columns), radio, turns, turns)
    pairs, rates = best_pairs(columns, radio)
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
    rays["path"] = np.tile(np.arange(1, PATHS + 1), links)
    return RayTable(_table(rays, RAY_SCHEMA), _table(key | {"paths": np.full(links, PATHS)}, LINK_SCHEMA))


def _table(columns: Columns, schema: pa.Schema) -> pa.Table:
    """The columns that labels do not need stay empty."""
    empty = pa.nulls(len(columns["rx"]))
    return pa.table([columns.get(name, empty) for name in schema.names], names=schema.names).cast(schema)

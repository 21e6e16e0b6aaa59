"""`beamsight rays` and `beamsight label` as whole processes, against a script built on DeepMIMO.

Both sides start Python, find one or 10,000 small paths files, each in a frame folder, and print CSV. Labels
use the default radio, matched as in the `labels` case; the files' delays are whole samples, so that the two
models coincide and the rates can be compared.
"""

import subprocess
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow import csv

from benchmarks.deepmimo_peer import INTO_YZ_PLANE_DEG, KEYS
from benchmarks.insite_files import write_frame_folders
from benchmarks.measure import Comparison, timed

TURNED = [word for end in ("tx", "rx") for word in (f"--{end}-orientation", *map(str, INTO_YZ_PLANE_DEG))]
# Options, the columns compared, and their relative tolerance given DeepMIMO's float32
COMMANDS = {"rays": ([], ["frame", *KEYS], 1e-6), "label": (TURNED, ["rate"], 1e-3)}


def compare(scratch: Path) -> Iterator[Comparison]:
    for files, size, repeats in ((1, "1 file", 3), (10_000, "10000 files", 1)):
        yield from _compare(scratch / f"series{files}", files, size, repeats)


def _compare(folder: Path, files: int, size: str, repeats: int) -> Iterator[Comparison]:
    write_frame_folders(folder, files)
    for name, (options, columns, tolerance) in COMMANDS.items():
        script = [sys.executable, "-m", "benchmarks.deepmimo_peer", name, folder]
        command = [Path(sys.executable).with_name("beamsight"), name, folder, *options]
        beamsight_s, ours = timed(partial(subprocess.check_output, command), repeats)
        baseline_s, theirs = timed(partial(subprocess.check_output, script), repeats)
        found, expected = (csv.read_csv(pa.BufferReader(printed)) for printed in (ours, theirs))
        for column in columns:
            np.testing.assert_allclose(found[column], expected[column], rtol=tolerance, err_msg=column)
        yield Comparison(f"{name}_command", size, "a script on DeepMIMO", baseline_s, beamsight_s)

"""Generated paths files that look like X3D 3.3's: six digits, up to 25 paths, up to 3 reflections."""

from itertools import count, cycle
from pathlib import Path

import numpy as np

from pipeline_lib.formats.insite.writer import HEADER_LINES, paths_file_name

HEADER = "# generated\n" * HEADER_LINES
DISTINCT_RECEIVERS = 200


def write_large_file(path: Path, size_bytes: int) -> None:
    blocks, size = [], 0
    for rx, receiver in zip(count(1), cycle(_receivers())):
        blocks.append(f"{rx} {receiver}")
        size += len(blocks[-1])
        if size >= size_bytes:
            break
    with path.open("w") as file:
        file.writelines([f"{HEADER}{len(blocks)}\n", *blocks])


def write_frame_folders(folder: Path, frames: int) -> None:
    """One small file per frame, of one receiver whose delays are whole samples of 10 ns."""
    for frame, receiver in zip(range(frames), cycle(_receivers(least_paths=1, delay_step_s=1e-8))):
        path = folder / f"run{frame:05d}" / "study" / paths_file_name("generated", 1, 1, 2)
        path.parent.mkdir(parents=True)
        path.write_text(f"{HEADER}1\n1 {receiver}")


def _receivers(least_paths: int = 0, delay_step_s: float = 1e-15) -> list[str]:
    """Each receiver's text, from its number of paths on."""
    random = np.random.default_rng(0)

    def line(*values: float) -> str:
        return " ".join(f"{value:.6g}" for value in values)

    receivers = []
    for paths in random.integers(least_paths, 26, DISTINCT_RECEIVERS):
        lines, rx_m = (
            [str(paths)] + [line(-80.1234, 2.34567e-7, 3.45678e-8)] * bool(paths),
            random.uniform(-99, 99, 3),
        )
        for number, power_dbm in enumerate(np.sort(random.uniform(-150, -70, paths))[::-1], start=1):
            reflections = random.integers(0, 4)
            values = random.uniform([-180, 1e-8, 0, -180, 0, -180], [180, 1e-6, 180, 180, 180, 180])
            values[1] = round(values[1] / delay_step_s) * delay_step_s
            lines += [line(number, reflections, power_dbm, *values), "Tx" + "-R" * reflections + "-Rx "]
            points_m = [(-25.306, 24.0135, 6), *random.uniform(-99, 99, (reflections, 3)), rx_m]
            lines += [line(*point_m) for point_m in points_m]
        receivers.append("\n".join(lines) + "\n")
    return receivers

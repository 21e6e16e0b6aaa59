"""How planning grows with the sites, and each stage with the frames. Writes results/scale.csv.

Planning is a whole dry run over users' sites of 400 frames, each with six images, masks and an export.
Stages run one at a time on the demo's settings with two sources, at 36 and at 360 frames a trajectory.
Their time is Snakemake's own figure, and their memory the highest seen when looking every 20 ms.
"""

import contextlib
import csv
import subprocess
import tempfile
import time
from collections import Counter
from pathlib import Path

import psutil
import yaml

from benchmarks.measure import timed
from pipeline_lib.atomic import atomic_path
from tests.workflow.folder import CHECKOUT, Folder

OUTPUT = Path("results/scale.csv")
COLUMNS = ["stage", "small_s", "large_s", "time_ratio", "small_mb", "large_mb", "memory_ratio"]


def main(scratch: Path) -> None:
    planning_s = [time_planning(scratch / f"{sites} sites", sites) for sites in (10, 100)]
    rows = [["planning", *_growth(*planning_s)]]
    (small_s, small_mb), (large_s, large_mb) = (run_stages(scratch / f"{n} frames", n) for n in (36, 360))
    for rule in sorted(large_s):
        rows.append([rule, *_growth(small_s[rule], large_s[rule]), *_growth(small_mb[rule], large_mb[rule])])
    with atomic_path(OUTPUT) as partial, partial.open("w", newline="") as file:
        csv.writer(file).writerows([COLUMNS, *rows])
    print(OUTPUT.read_text())


def time_planning(path: Path, sites: int) -> float:
    names = ["target", *(f"source_{index}" for index in range(1, sites))]
    files = [f"{kind}/camera{camera}/{{}}.png" for kind in ("images", "masks") for camera in range(6)]
    for name in names:
        for pattern in [*files, "rays/run{:05}/hall.paths.t001_01.r002.p2m"]:
            for frame in range(400):
                file = path / name / pattern.format(frame)
                file.parent.mkdir(parents=True, exist_ok=True)
                file.touch()
    config = {name: {"path": name, "role": name.partition("_")[0]} for name in names}
    return timed(_configured(path, {"sites": config}).planned, repeats=3)[0]


def run_stages(path: Path, frames: int) -> tuple[Counter, Counter]:
    """The seconds and megabytes of each rule's longest and largest job."""
    config = yaml.safe_load((CHECKOUT / "config/config.yaml").read_text())
    sites = {name: config["sites"][name] for name in ("source_1", "source_2", "target")}
    for site in sites.values():
        site["factory"] = site["factory"] | {"frames": frames, "trajectories": 1 + (site is sites["target"])}
    config["model"]["name"] = "paper"  # whose training grows with the frames
    folder = _configured(
        path, config | {"sites": sites, "pretrain": {"epochs": 2}, "finetune": {"epochs": 2}}
    )
    seconds, megabytes = Counter(), Counter()
    run = psutil.Popen(folder.command("--quiet", "all", cores=1), cwd=path, stdout=subprocess.DEVNULL)
    while run.poll() is None:
        with contextlib.suppress(psutil.NoSuchProcess):
            for job in run.children(recursive=True):
                for script in (word for word in job.cmdline() if word.endswith(".py")):
                    megabytes |= {Path(script).stem: job.memory_info().rss / 1e6}
        time.sleep(0.02)
    if run.returncode:
        raise RuntimeError(f"the study of {frames} frames failed")
    for timing in path.glob("logs/**/*.tsv"):
        (row,) = csv.DictReader(timing.read_text().splitlines(), delimiter="\t")
        seconds |= {timing.relative_to(path).parts[1]: float(row["s"])}
    return seconds, megabytes


def _configured(path: Path, config: dict) -> Folder:
    (path / "config").mkdir(parents=True)
    (path / "config/config.yaml").write_text(yaml.safe_dump(config))
    return Folder(path)


def _growth(small: float, large: float) -> list[str]:
    return [f"{small:.1f}", f"{large:.1f}", f"{large / small:.2f}"]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))

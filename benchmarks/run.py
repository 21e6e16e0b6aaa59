"""Runs the modules of benchmarks/cases that are named, by default all, and writes results/benchmarks.csv."""

import csv
import importlib
import logging
import multiprocessing
import pkgutil
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from benchmarks import cases
from benchmarks.measure import Comparison
from pipeline_lib.atomic import atomic_path

OUTPUT = Path("results/benchmarks.csv")


def main(names: list[str]) -> None:
    # A process each, so that no case inherits another's thread pools or warm caches.
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), max_tasks_per_child=1) as pool:
        rows = [row for name in names for row in pool.submit(compare, name).result()]
    with atomic_path(OUTPUT) as partial, partial.open("w", newline="") as file:
        table = csv.writer(file)
        table.writerow(["case", "size", "baseline", "ratio"])
        table.writerows([row.case, row.size, row.baseline, f"{row.ratio:.2f}"] for row in rows)
    print(f"Wrote {OUTPUT}")


def compare(name: str) -> list[Comparison]:
    logging.basicConfig(format="%(message)s")
    logging.getLogger(cases.__name__).setLevel(logging.INFO)
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        for row in importlib.import_module(f"{cases.__name__}.{name}").compare(Path(scratch)):
            times = f"{row.beamsight_s:.3g} s against {row.baseline_s:.3g} s"
            print(f"{row.case}, {row.size}: {row.ratio:.1f} x {row.baseline} ({times})", flush=True)
            rows.append(row)
    return rows


if __name__ == "__main__":
    main(sys.argv[1:] or [module.name for module in pkgutil.iter_modules(cases.__path__)])

"""The rows of paper 2's metrics.csv, and its ROC curves."""

import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from sklearn.metrics import roc_auc_score, roc_curve

from pipeline_lib.formats.csv_output import write_csv
from pipeline_lib.geometry.boxes import Floats
from pipeline_lib.report.drawing import new_figure
from pipeline_lib.semantics.samples import NO_TARGET

SCHEMA = pa.schema(dict.fromkeys(("task", "model", "metric"), pa.string()) | {"value": pa.float64()})
TIMED_SAMPLES = 50


class Scores:
    def __init__(self) -> None:
        self._rows: list[tuple[str, str, str, float]] = []
        self._curves: dict[tuple[str, str], tuple[Floats, ...]] = {}

    def add(self, task: str, model: str, **values: Any) -> None:
        """The mean of each. Of nothing there is none, and no row."""
        self._rows += [
            (task, model, name, round(float(np.mean(v)), 6)) for name, v in values.items() if np.size(v)
        ]

    def add_classifier(self, task: str, model: str, margins: Floats, truth: NDArray[np.bool_]) -> None:
        self.add(task, model, accuracy=(margins > 0) == truth)
        if truth.any() and not truth.all():
            self.add(task, model, auc=roc_auc_score(truth, margins))
            self._curves[task, model] = roc_curve(truth, margins)

    def add_ranking(self, model: str, chances: Sequence[Floats], target: NDArray[np.intp]) -> None:
        """Per box and per sample, over the samples that have a target."""
        if known := [(own, box) for own, box in zip(chances, target, strict=True) if box != NO_TARGET]:
            is_target = np.concatenate([np.arange(len(own)) == box for own, box in known])
            self.add_classifier(
                "scatterer", model, np.concatenate([own for own, _ in known]) - 0.5, is_target
            )
            self.add("scatterer", model, top1=[own.argmax() == box for own, box in known])

    def add_time(self, model: str, metric: str, predict: Callable[[Any], Any], inputs: Sequence) -> None:
        """The processor's mean time for one input alone."""
        inputs, start_s = inputs[:: len(inputs) // TIMED_SAMPLES + 1], time.process_time()
        for each in inputs:
            predict(each)
        self.add("time", model, **{metric: 1000 * (time.process_time() - start_s) / len(inputs)})

    def write(self, path: Path) -> None:
        rows = sorted(self._rows, key=lambda row: row[0])
        write_csv([pa.table(list(map(list, zip(*rows, strict=True))), schema=SCHEMA)], SCHEMA, path)

    def draw(self, path: Path) -> None:
        with new_figure(path, 11, 4.6) as figure:
            for axes, task in zip(figure.subplots(1, 2), ("quality", "scatterer"), strict=True):
                for (own_task, model), (false_rate, true_rate, _) in self._curves.items():
                    if own_task == task:
                        axes.plot(false_rate, true_rate, ":" if "_" in model else "-", label=model)
                axes.set(title=task.capitalize(), xlabel="False positive rate", ylabel="True positive rate")
                axes.legend(loc="lower right")

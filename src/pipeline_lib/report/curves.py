"""Accuracy against labels and against epochs."""

import json
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any, get_args

import numpy as np
from matplotlib.ticker import MaxNLocator, PercentFormatter

from pipeline_lib.evaluation.settings import FinishedRun, ModelName
from pipeline_lib.report.drawing import new_figure

Row = dict[str, Any]
LEARNED = get_args(ModelName)
BASELINES = ("nearest_position", "most_frequent", "line_of_sight", "last_beam", "static_oracle")
BASELINE_COLOURS = ("#222222", "#999999", "#e377c2", "#bcbd22", "#17becf")
COLOURS = dict(zip(BASELINES, BASELINE_COLOURS, strict=True)) | {
    name: f"C{i}" for i, name in enumerate(LEARNED)
}
SPLIT_TITLES = {"trajectory": "whole trajectories held out", "random": "random frames held out, which leaks"}


def draw_labels(rows: Sequence[Row], path: Path) -> None:
    """`rows` are one environment's, over all its links. Seeds are averaged."""
    splits = list(dict.fromkeys(row["split"] for row in rows))
    with new_figure(path, 11, 3.6 * len(splits)) as figure:
        for panels, split in zip(figure.subplots(len(splits), 2, squeeze=False), splits, strict=True):
            for axes, top in zip(panels, ("top1", "top10"), strict=True):
                values: dict[str, dict[float, list]] = defaultdict(lambda: defaultdict(list))
                for row in (row for row in rows if row["split"] == split):
                    values[row["model"]][row["labels_used"]].append(row[top])
                for model, by_fraction in values.items():
                    points = sorted((fraction, np.mean(seeds)) for fraction, seeds in by_fraction.items())
                    line = "o-" if model in LEARNED else ".:"
                    axes.plot(*np.transpose(points), line, color=COLOURS[model], label=model, clip_on=False)
                axes.set(title=f"Top-{top[3:]}, {SPLIT_TITLES[split]}", xlabel="Target labels", ylim=(0, 1))
                for axis in (axes.xaxis, axes.yaxis):
                    axis.set_major_formatter(PercentFormatter(1, decimals=0))
            panels[1].legend(loc="upper left", bbox_to_anchor=(1, 1))


def draw_epochs(runs: Sequence[FinishedRun], path: Path) -> None:
    """Validation top-1 of the runs with the most labels, averaged over sites and seeds."""
    most = max(each.run.label_fraction for each in runs)
    titles = {"pretraining": "On the sources", "finetuning": f"At the target, with {most:.0%} of its labels"}
    with new_figure(path, 11, 3.6) as figure:
        for axes, (stage, title) in zip(figure.subplots(1, 2), titles.items(), strict=True):
            curves = defaultdict(list)
            for each in runs:
                training = json.loads(each.figures.read_text())[stage]
                if training and (stage == "pretraining" or each.run.label_fraction == most):
                    curves[each.run.model, each.run.split].append(
                        [one["top1"] for one in training["history"]]
                    )
            for (model, split), histories in curves.items():
                line, label = ("--", f"{model}, random split") if split == "random" else ("-", model)
                axes.plot(np.mean(histories, axis=0), line, color=COLOURS[model], label=label)
            axes.set(title=title, xlabel="Epoch", ylabel="Validation top-1", ylim=(0, 1))
            axes.xaxis.set_major_locator(MaxNLocator(integer=True))
            axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
            if curves:
                axes.legend()

"""Accuracy against labels, against epochs and by class."""

import json
from collections import defaultdict
from collections.abc import Sequence
from itertools import product
from pathlib import Path
from typing import Any, get_args

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator, PercentFormatter

from pipeline_lib.evaluation.settings import FinishedRun, ModelName
from pipeline_lib.report.drawing import new_figure

Row = dict[str, Any]
LEARNED = get_args(ModelName)
BASELINES = ("nearest_position", "most_frequent", "line_of_sight", "last_beam", "static_oracle")
LEARNED_COLOURS = ("C0", "#7fb8e0", "#000080", "C1", "C2", "C3", "C4", "C5", "#f5c242")
BASELINE_COLOURS = ("#222222", "#999999", "#e377c2", "#bcbd22", "#17becf")
COLOURS = dict(zip(LEARNED + BASELINES, LEARNED_COLOURS + BASELINE_COLOURS, strict=True))
EPOCH_PANELS = {
    "pretraining": {"top1": "Top-1", "top5": "Top-5", "loss": "Loss"},
    "finetuning": {"top1": "Top-1", "top10": "Top-10", "loss": "Loss"},
}
LINES = {"training": ":", "validation": "-", "target's test": ".--"}
CLASS_BARS = {"class_precision": "Precision", "class_iou": "IoU"}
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
    """For each split, a row of pretraining and a row of the runs with the most labels.

    Sites and seeds are averaged. A pretraining's test curve comes from the runs without labels.
    """
    most = max(each.run.label_fraction for each in runs)
    curves: dict[tuple[str, str, str, str], list[list[Row]]] = defaultdict(list)
    for each in runs:
        run, figures = each.run, json.loads(each.figures.read_text())
        for stage in ("pretraining", "finetuning"):
            if figures[stage] and (stage == "pretraining" or run.label_fraction == most):
                history = figures[stage]["history"]
                curves[run.split, stage, run.model, "validation"].append(history)
                trained = [{"epoch": one["epoch"], "top1": one.get("training_top1")} for one in history[1:]]
                curves[run.split, stage, run.model, "training"].append(trained)
                if (stage == "pretraining") == (run.label_fraction == 0) and figures.get("test_curve"):
                    curves[run.split, stage, run.model, "target's test"].append(figures["test_curve"])
    stages = {"pretraining": "Pretraining", "finetuning": f"With {most:.0%} of the target's labels"}
    rows = list(product(dict.fromkeys(each.run.split for each in runs), stages))
    with new_figure(path, 11, 3.1 * len(rows)) as figure:
        for part, (split, stage) in zip(figure.subfigures(len(rows), squeeze=False)[:, 0], rows, strict=True):
            part.suptitle(f"{stages[stage]}; {SPLIT_TITLES[split]}")
            own = {key[2:]: histories for key, histories in curves.items() if key[:2] == (split, stage)}
            for axes, (name, title) in zip(part.subplots(1, 3), EPOCH_PANELS[stage].items(), strict=True):
                _draw_curves(axes, own, name)
                axes.set(xlabel="Epoch", ylabel=title)
            keys = [Line2D([], [], color=COLOURS[model], label=model) for model in dict(own.keys())]
            keys += [
                axes.plot([], LINES[links], color="k", label=links)[0]
                for links in dict.fromkeys(k[1] for k in own)
            ]
            axes.legend(handles=keys, loc="upper left", bbox_to_anchor=(1, 1))


def _draw_curves(axes: Axes, curves: dict[tuple[str, str], list[list[Row]]], name: str) -> None:
    for (model, links), histories in curves.items():
        if histories[0][0].get(name) is not None:
            points = np.mean(
                [[(one["epoch"], one[name]) for one in history] for history in histories], axis=0
            )
            axes.plot(*points.T, LINES[links], color=COLOURS[model])
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    if name != "loss":
        axes.set_ylim(0, 1)
        axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))


def draw_classes(sites: Sequence[Row], path: Path) -> None:
    """Each class's precision and IoU, as the mean of the sites that have true masks."""
    scored = [site["segmentation"] for site in sites if site["segmentation"]]
    with new_figure(path, 11, 2.8) as figure:
        axes = figure.subplots()
        names = list(dict.fromkeys(name for site in scored for name in site["class_iou"]))
        for shift, (key, label) in zip((-0.2, 0.2), CLASS_BARS.items(), strict=True):
            shares = [100 * np.mean([site[key][n] for site in scored if n in site[key]] or 0) for n in names]
            axes.bar_label(axes.bar(np.arange(len(names)) + shift, shares, 0.4, label=label), fmt="%.1f")
        axes.set_xticks(range(len(names)), names)
        axes.set(ylabel="%", ylim=(0, 110), title="Segmentation" if scored else "No target has true masks")
        axes.legend(loc="upper left", bbox_to_anchor=(1, 1))

"""The paper's semantics and the better ones, trained on the same samples and scored on the same others."""

import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import torch
from numpy.typing import NDArray
from sklearn.metrics import roc_auc_score, roc_curve

from pipeline_lib.errors import InputError
from pipeline_lib.formats.csv_output import write_csv
from pipeline_lib.formats.ray_table import concatenate
from pipeline_lib.geometry.boxes import Floats
from pipeline_lib.labelling import beam_counts, label_rays, pair_rates, pointing_pairs
from pipeline_lib.progress import progress
from pipeline_lib.radio.settings import Radio
from pipeline_lib.report.drawing import new_figure
from pipeline_lib.semantics import decision, image_baseline, paper_features, propagation_features
from pipeline_lib.semantics.fitting import fit
from pipeline_lib.semantics.paper_features import Description
from pipeline_lib.semantics.samples import NO_TARGET, Sample
from pipeline_lib.semantics.settings import Learning

FORMAT_VERSION = 1
# Each model's semantics and kernel. The paper's best is the polynomial one.
MODELS: dict[str, tuple[Callable[[Sample], Description], str]] = {
    "paper": (paper_features.describe, "poly"),
    "geometry": (propagation_features.describe, "linear"),
}
TIMED_SAMPLES = 50


class Comparison:
    """Test samples without rays get a decision, and count in no metric."""

    def __init__(
        self, training: list[Sample], test: list[Sample], learning: Learning, radio: Radio, seed: int
    ) -> None:
        self._training, self._test, self._radio = training, test, radio
        self._learning, self._seed = learning, seed
        self._metrics: list[tuple[str, str, str, float]] = []
        self._curves: dict[tuple[str, str], tuple[Floats, ...]] = {}
        self._decisions: list[dict[str, Any]] = []

        power_dbm, self._power_dbm = (np.array([s.power_dbm for s in side]) for side in (training, test))
        targets = np.array([sample.target()[0] for sample in training])
        self._threshold_dbm = (
            np.quantile(power_dbm, learning.poor_share, method="lower") if training else np.nan
        )
        self._is_good = power_dbm > self._threshold_dbm
        if not (self._is_good.any() and (targets != NO_TARGET).any()):
            cause = f"the {len(training)} training links with rays are all alike in power, or touch no box"
            raise InputError("semantics", cause, "Bring more, with their boxes in the rays' coordinates")
        self._target, skipped = np.array([sample.target() for sample in test]).T
        self._traced = ~np.isnan(self._power_dbm)
        self._add("data", "all", training_samples=len(training), test_samples=self._traced.sum())
        self._add(
            "data",
            "all",
            threshold_dbm=self._threshold_dbm,
            strongest_path_touches_no_box=self._mean(skipped > 0),
        )
        self._add("data", "all", no_target=self._mean(self._target == NO_TARGET))
        self._add(
            "quality",
            "majority",
            accuracy=self._mean((self._power_dbm > self._threshold_dbm) == (self._is_good.mean() > 0.5)),
        )
        if boxes := [
            len(sample.boxes) for sample, box in zip(test, self._target, strict=True) if box != NO_TARGET
        ]:
            self._add(
                "scatterer", "majority", accuracy=1 - 1 / np.mean(boxes), top1=np.mean(np.divide(1, boxes))
            )
        for name, (describe, kernel) in MODELS.items():
            self._add_model(name, describe, kernel, targets)

    def add_kernels(self) -> None:
        """The paper's vector with each kernel, and with the blockage reduced either way."""
        for name, reduce in (("max", np.max), ("min", np.min)):
            known, tested = (
                [paper_features.describe(s, reduce) for s in side] for side in (self._training, self._test)
            )
            for kernel in decision.KERNELS:
                model = decision.quality_model(known, self._is_good, kernel)
                self._add_quality(f"paper_{name}_{kernel}", decision.quality_margins(model, tested))

    def add_image_baseline(self) -> None:
        radio = image_baseline.eight_beams(self._radio)
        known, tested = (
            label_rays(concatenate(s.rays for s in side if s.rays), radio)["tx_beam"].to_numpy()
            for side in (self._training, self._test)
        )
        torch.manual_seed(self._seed)
        network, images, beams = (
            image_baseline.image_network(),
            image_baseline.height_images(self._training),
            torch.tensor(known).long(),
        )
        loss = torch.nn.functional.cross_entropy
        fit(
            network,
            lambda batch: loss(network(images[batch]), beams[batch]),
            len(known),
            self._learning.epochs,
            self._seed,
        )

        @torch.inference_mode()
        def ranked(samples: Sequence[Sample]) -> NDArray:
            return network(image_baseline.height_images(samples)).argsort(dim=1, descending=True).numpy()

        by_wins = np.argsort(-np.bincount(known, minlength=image_baseline.BEAMS), kind="stable")
        for name, order in (("image", ranked(self._test)), ("majority", by_wins)):
            hits = order == tested[:, None]
            self._add("beam", name, top1=hits[:, 0].mean(), top3=hits[:, :3].any(axis=1).mean())
        self._add("time", "image", milliseconds=self._milliseconds(lambda sample: ranked([sample])))

    def write(self, metrics: Path, decisions: Path) -> None:
        names = ("task", "model", "metric", "value")
        rows = [dict(zip(names, row, strict=True)) for row in sorted(self._metrics, key=lambda row: row[0])]
        for path, content in ((metrics, rows), (decisions, self._decisions)):
            plain = [
                {name: None if value != value else value for name, value in row.items()} for row in content
            ]
            table = pa.Table.from_pylist(
                plain if path == metrics else [row | {"format_version": FORMAT_VERSION} for row in plain]
            )
            write_csv([table], table.schema, path)

    def draw(self, path: Path) -> None:
        with new_figure(path, 11, 4.6) as figure:
            for axes, task in zip(figure.subplots(1, 2), ("quality", "scatterer"), strict=True):
                for (own_task, model), (false_rate, true_rate, _) in self._curves.items():
                    if own_task == task and model != "paper_max_poly":  # which is `paper`
                        axes.plot(false_rate, true_rate, "-" if model in MODELS else ":", label=model)
                axes.set(title=task.capitalize(), xlabel="False positive rate", ylabel="True positive rate")
                axes.legend(loc="lower right")

    def _add_model(
        self, name: str, describe: Callable[[Sample], Description], kernel: str, targets: NDArray
    ) -> None:
        known, tested = (
            list(map(describe, progress(side, "samples"))) for side in (self._training, self._test)
        )
        judge = decision.quality_model(known, self._is_good, kernel)
        network = decision.scatterer_model(known, targets, self._learning, self._seed)
        margins, chances = (
            decision.quality_margins(judge, tested),
            decision.scatterer_chances(network, tested),
        )
        self._add_quality(name, margins)
        named = np.array([each.argmax() for each in chances])
        if len(scored := np.flatnonzero(self._target != NO_TARGET)):
            is_target = np.concatenate([np.arange(len(chances[row])) == self._target[row] for row in scored])
            self._add_classifier(
                "scatterer", name, np.concatenate([chances[row] for row in scored]) - 0.5, is_target
            )
            self._add("scatterer", name, top1=np.mean(named[scored] == self._target[scored]))
        self._add_decisions(name, margins <= 0, named, tested)

        def decide(sample: Sample) -> None:
            described = [describe(sample)]
            if decision.quality_margins(judge, described)[0] <= 0:
                decision.scatterer_chances(network, described)

        self._add("time", name, milliseconds=self._milliseconds(decide))

    def _add_decisions(
        self, name: str, is_poor: NDArray, named: NDArray, described: list[Description]
    ) -> None:
        """A good link stays pointed along the direct line. A poor one turns to its scatterer."""
        test, traced = self._test, self._traced
        tx_turns, rx_turns = np.array([(each.tx_rotation, each.rx_rotation) for each in test]).swapaxes(0, 1)
        direct = np.array([(each.rx_m - each.tx_m, each.tx_m - each.rx_m) for each in test])
        aimed = np.array(
            [(own.departure[box], own.arrival[box]) for own, box in zip(described, named, strict=True)]
        )
        pairs = np.hstack(
            [
                pointing_pairs(ways[:, 0], ways[:, 1], self._radio, tx_turns, rx_turns)
                for ways in (direct, np.where(is_poor[:, None, None], aimed, direct))
            ]
        )
        rates = np.full(pairs.shape, np.nan)
        if traced.any():
            rays = concatenate(each.rays for each in test if each.rays)
            rates[traced] = np.nan_to_num(
                pair_rates(rays, self._radio, pairs[traced], tx_turns[traced], rx_turns[traced])
            )
        gained = rates[:, 1] - rates[:, 0]
        self._add(
            "decision",
            name,
            switched=is_poor.mean(),
            rate_staying=self._mean(rates[:, 0]),
            rate_gained=self._mean(gained),
        )
        for row, sample in enumerate(test):
            box = dict(
                zip(
                    ("scatterer_x_m", "scatterer_y_m", "scatterer_z_m"),
                    sample.boxes[named[row]].round(3),
                    strict=False,
                )
            )
            beams = dict(
                zip(
                    ("tx_beam", "rx_beam"),
                    divmod(int(pairs[row, 1]), beam_counts(self._radio)[1]),
                    strict=True,
                )
            )
            verdict = {"model": name, "poor": bool(is_poor[row])} | (
                box if is_poor[row] else dict.fromkeys(box)
            )
            self._decisions.append(sample.key | verdict | beams | {"rate_gained": round(gained[row], 4)})

    def _add_quality(self, name: str, margins: Floats) -> None:
        if self._traced.any():
            self._add_classifier(
                "quality", name, margins[self._traced], self._power_dbm[self._traced] > self._threshold_dbm
            )

    def _add_classifier(self, task: str, name: str, margins: Floats, truth: NDArray[np.bool_]) -> None:
        self._add(task, name, accuracy=np.mean((margins > 0) == truth))
        if truth.any() and not truth.all():
            self._add(task, name, auc=roc_auc_score(truth, margins))
            self._curves[task, name] = roc_curve(truth, margins)

    def _add(self, task: str, model: str, **values: Any) -> None:
        self._metrics += [(task, model, metric, round(float(value), 6)) for metric, value in values.items()]

    def _mean(self, values: NDArray) -> float:
        return float(values[self._traced].mean()) if self._traced.any() else np.nan

    def _milliseconds(self, predict: Callable[[Sample], Any]) -> float:
        """The processor's mean time for one sample alone, from its boxes to the answer."""
        samples, start_s = self._test[:: len(self._test) // TIMED_SAMPLES + 1], time.process_time()
        for sample in samples:
            predict(sample)
        return 1000 * (time.process_time() - start_s) / len(samples)

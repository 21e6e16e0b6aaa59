"""The paper's semantics and the better ones, trained on the same samples and scored on the same others."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import pyarrow as pa

from pipeline_lib.formats.csv_output import write_csv
from pipeline_lib.progress import progress
from pipeline_lib.radio.settings import Radio
from pipeline_lib.semantics import learners, paper_features, propagation_features
from pipeline_lib.semantics.decision import decide
from pipeline_lib.semantics.description import ANTENNAS, Description
from pipeline_lib.semantics.image_baseline import BEAMS, ImageBaseline, best_beams
from pipeline_lib.semantics.samples import NO_TARGET, Sample
from pipeline_lib.semantics.scores import Scores
from pipeline_lib.semantics.settings import Learning
from pipeline_lib.semantics.truth import training_truth, truth_of

# Each model's semantics and kernel. The paper's best is the polynomial one.
MODELS = {"paper": (paper_features.describe, "poly"), "geometry": (propagation_features.describe, "linear")}


class Comparison:
    """Test samples without rays get a decision, and count in no metric."""

    def __init__(
        self, training: list[Sample], test: list[Sample], learning: Learning, radio: Radio, seed: int
    ) -> None:
        self._training, self._test = [sample for sample in training if sample.rays], test
        self._learning, self._radio, self._seed = learning, radio, seed
        self._known = training_truth(self._training, learning.poor_share)
        self._truth = truth_of(test, self._known.threshold_dbm)
        self.scores = Scores()

    def compare_semantics(self, decisions: Path) -> None:
        scores, truth = self.scores, self._truth
        scores.add("data", "all", training_samples=len(self._training), test_samples=len(truth.rows))
        scores.add("data", "all", threshold_dbm=truth.threshold_dbm, no_target=truth.target == NO_TARGET)
        scores.add("data", "all", strongest_path_touches_no_box=truth.passed_over > 0)
        scores.add("quality", "majority", accuracy=truth.is_good == (self._known.is_good.mean() > 0.5))
        if boxes := [len(self._test[row].boxes) for row in truth.rows[truth.target != NO_TARGET]]:
            scores.add("scatterer", "majority", accuracy=1 - 1 / np.mean(boxes), top1=np.divide(1, boxes))
        tables = [self._run(name, *model) for name, model in MODELS.items()]
        write_csv(tables, tables[0].schema, decisions)

    def compare_kernels(self) -> None:
        """The paper's vector with each kernel, and with the blockage reduced either way."""
        for name, reduce in (("max", np.max), ("min", np.min)):
            known, tested = (
                [paper_features.describe(s, reduce) for s in side] for side in (self._training, self._test)
            )
            for kernel in learners.KERNELS:
                margins = learners.quality_margins(
                    learners.quality_model(known, self._known.is_good, kernel), tested
                )
                self.scores.add_classifier("quality", f"paper_{name}_{kernel}", margins, self._truth.is_good)

    def compare_with_images(self) -> None:
        known, tested = (best_beams(side, self._radio) for side in (self._training, self._test))
        baseline = ImageBaseline(self._training, known, self._learning.epochs, self._seed)
        by_wins = np.argsort(-np.bincount(known, minlength=BEAMS), kind="stable")
        for name, order in (("image", baseline.ranked(self._test)), ("majority", by_wins)):
            hits = order == tested[:, None]
            self.scores.add("beam", name, top1=hits[:, 0], top3=hits[:, :3].any(axis=1))
        self.scores.add_time("image", "beam_ms", lambda sample: baseline.ranked([sample]), self._test)

    def _run(self, name: str, describe: Callable[[Sample], Description], kernel: str) -> pa.Table:
        scores, truth, rows = self.scores, self._truth, self._truth.rows
        known, tested = (
            list(map(describe, progress(side, "samples"))) for side in (self._training, self._test)
        )
        judge = learners.quality_model(known, self._known.is_good, kernel)
        network = learners.scatterer_model(known, self._known.target, self._learning, self._seed)
        margins, chances = (
            learners.quality_margins(judge, tested),
            learners.scatterer_chances(network, tested),
        )
        scores.add_classifier("quality", name, margins[rows], truth.is_good)
        scores.add_ranking(name, [chances[row] for row in rows], truth.target)
        if name == "geometry":
            unlearnt = np.array([tested[row].nodes[ANTENNAS:, 0].argmax() for row in rows])
            scores.add(
                "scatterer", "strongest_path", top1=(unlearnt == truth.target)[truth.target != NO_TARGET]
            )

        table, rates = decide(
            self._test, tested, margins <= 0, np.array([own.argmax() for own in chances]), self._radio
        )
        scores.add(
            "decision",
            name,
            switched=margins <= 0,
            rate_staying=rates[rows, 0],
            rate_gained=np.diff(rates[rows]),
        )
        scores.add_time(name, "semantics_ms", describe, self._test)
        scores.add_time(name, "quality_ms", lambda one: learners.quality_margins(judge, [one]), tested)
        scores.add_time(name, "scatterer_ms", lambda one: learners.scatterer_chances(network, [one]), tested)
        return table.add_column(0, "model", [[name] * len(table)])

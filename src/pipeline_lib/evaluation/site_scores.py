"""A target's runs and baselines scored on the same links, and summed per trajectory for resampling."""

from collections.abc import Iterator
from itertools import groupby, product
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from scipy.stats import entropy

from pipeline_lib.errors import InputError
from pipeline_lib.evaluation import baselines
from pipeline_lib.evaluation.link_scores import link_scores
from pipeline_lib.evaluation.pointing import direct_pointing
from pipeline_lib.evaluation.segmentation import segmentation_figures
from pipeline_lib.evaluation.settings import FinishedRun, Scoring
from pipeline_lib.evaluation.truth import Truth, trajectory_truth
from pipeline_lib.formats.parquet import write_table
from pipeline_lib.formats.prediction_table import RANKED_PAIRS, read_predictions
from pipeline_lib.models.settings import Model
from pipeline_lib.progress import progress
from pipeline_lib.radio.settings import Radio
from pipeline_lib.training.examples import Examples, Links
from pipeline_lib.training.settings import Finetuning, Split
from pipeline_lib.training.splits import split_target, tile_numbers

KIND = "site scores"
MOST_RATES = 100_000_000


class SiteScorer:
    def __init__(self, scoring: Scoring, radio: Radio, model: Model) -> None:
        self._examples, self._radio, self._runs = Examples([scoring.target], model), radio, scoring.runs
        (self._site,) = self._examples.sites
        self._pairs = self._site.facts["tx_beams"] * self._site.facts["rx_beams"]
        if (links := len(self._examples.links) + self._site.outages) * self._pairs > MOST_RATES:
            cause = (
                f"{links} links of {self._pairs} pairs are more than the {MOST_RATES:,} rates that are scored"
            )
            raise InputError(f"site {scoring.target.name}", cause, "Score fewer links or smaller codebooks")
        self._source_links = Examples(scoring.sources, model).links
        parts = progress(
            list(zip(scoring.target.trajectories, scoring.evidence, strict=True)), "trajectories"
        )
        self._truth = Truth.joined([trajectory_truth(*part, radio, model) for part in parts])
        self._has_static_scene = not np.isnan(self._truth.static_rate).all()

    def write(self, split: Split, tuning_share: float, output: Path) -> None:
        def labels_used(finished: FinishedRun) -> tuple[str, float, int]:
            return finished.run.split, finished.run.label_fraction, finished.run.seed

        examples, rows = self._examples, []
        for (method, fraction, seed), alike in groupby(sorted(self._runs, key=labels_used), labels_used):
            finetuning = Finetuning(label_fraction=fraction, tuning_share=tuning_share)
            *labelled, test = split_target(
                examples, finetuning, split.model_copy(update={"method": method}), seed
            )
            links = examples.links_of(test)
            predicted: dict[str, Any] = {each.run.model: read_predictions(each.predictions) for each in alike}
            sizes = {
                model: t["sweep_size"].to_numpy()
                for model, (t, _) in predicted.items()
                if "sweep_size" in t.schema.names
            }
            rankings = {model: ranked for model, (_, ranked) in predicted.items()}
            rankings |= self._baselines(examples.links_of(np.concatenate(labelled)), links)
            truth = self._truth[links.label_row]
            groups = list(self._groups(links, truth, split))
            used = sum(map(len, labelled)) / len(examples.windows)
            for model, ranked in rankings.items():
                scores = link_scores(ranked, truth, sizes.get(model))
                run = {"model": model, "split": method, "label_fraction": fraction, "seed": seed}
                rows += [
                    run | key | {"labels_used": used, "sums": scores[own].sum(axis=0)} for key, own in groups
                ]
        site = {"site": self._site.files.name, "simulated_by": self._site.facts["simulated_by"]}
        site |= {"segmentation": segmentation_figures(self._site.files), "stations": self._station_facts()}
        write_table(pa.Table.from_pylist(rows), output, KIND, pairs=self._pairs, **site)

    def _baselines(self, labelled: Links, links: Links) -> dict[str, Any]:
        examples, truth = self._examples, self._truth
        known = labelled if len(labelled) else self._source_links
        rankings = {"most_frequent": baselines.most_frequent(known, links, self._pairs)}
        if len(labelled):
            rankings["nearest_position"] = baselines.nearest_position(examples, truth, labelled, links)
        if self._site.facts["method"] != "sweep":
            count = min(self._pairs, RANKED_PAIRS)
            rankings["line_of_sight"] = direct_pointing(examples, links, self._radio, count)
        if examples.model.horizon:
            rankings["last_beam"] = baselines.last_beam(truth, links)
        if self._has_static_scene:
            rankings["static_oracle"] = baselines.by_quality(truth.static_rate[links.label_row])
        return rankings

    def _groups(
        self, links: Links, truth: Truth, split: Split
    ) -> Iterator[tuple[dict[str, Any], np.ndarray]]:
        """The links of each subset, base station (None for all) and cluster: a pass, or a grid's tile."""
        frames = self._examples.frames[links.window]
        subsets = {
            "all": np.ones(len(links), bool),
            "los": truth.los,
            "blocked": truth.blocked,
            "dynamic_blocked": truth.dynamic_blocked,
            "beam_changed": self._truth.best[baselines.earlier_rows(self._truth, links)[0]] != truth.best,
        }
        stations = {(None, None): subsets["all"]} | self._by_station(truth)
        cluster = tile_numbers(frames.position_m, split) if self._site.facts["grid"] else frames.passage
        for subset, (tx_set, tx), number in product(subsets, stations, np.unique(cluster).tolist()):
            if len(own := np.flatnonzero(subsets[subset] & stations[tx_set, tx] & (cluster == number))):
                key = {"subset": subset, "tx_set": tx_set, "tx": tx, "cluster": number}
                yield key | {"links": len(own)}, own

    def _station_facts(self) -> list[dict[str, Any]]:
        """Over all the site's frames. The shares are of the links that have a path."""
        facts, truth = [], self._truth
        for device, own in zip(self._site.stations, self._by_station(truth).values(), strict=True):
            served = own & (truth.best >= 0)
            links = int(served.sum())
            station: dict[str, Any] = {"name": device.name, "links": links, "outages": int(own.sum()) - links}
            if links:
                station["entropy_bits"] = float(entropy(np.bincount(truth.best[served]), base=2))
            if (truth.los | truth.blocked)[served].any():
                station["blocked"] = float(truth.blocked[served].mean())
            if links and self._has_static_scene:
                station["dynamic_blocked"] = float(truth.dynamic_blocked[served].mean())
            facts.append(station)
        return facts

    def _by_station(self, truth: Truth) -> dict[tuple[Any, Any], np.ndarray]:
        keys = ((station.tx_set, station.tx) for station in self._site.stations)
        return {(tx_set, tx): (truth.tx_set == tx_set) & (truth.tx == tx) for tx_set, tx in keys}

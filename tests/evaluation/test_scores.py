import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pipeline_lib.evaluation.link_scores import link_scores, sweep_saved
from pipeline_lib.evaluation.metrics import MEAN_OF_SITES, interval, metrics_table
from pipeline_lib.evaluation.settings import Evaluation, Runs
from pipeline_lib.evaluation.truth import Truth
from pipeline_lib.formats.parquet import with_metadata


def truth_of(power):
    unused = dict.fromkeys(Truth.__dataclass_fields__)
    return Truth(**unused | {"best": power.argmax(axis=1), "power": power, "rate": np.log2(1 + power)})


@given(st.integers(0, 2**32), st.integers(1, 12))
def test_link_scores_equal_a_plain_loop(seed, pairs):
    generator = np.random.default_rng(seed)
    power = generator.uniform(1, 3, (5, pairs))
    ranked = generator.permuted(np.tile(np.arange(pairs), (5, 1)), axis=1)
    for scores, order, own in zip(
        link_scores(ranked, truth_of(power), np.full(5, 2)), ranked, power, strict=True
    ):
        rates = np.log2(1 + own)
        reached = [max(rates[order[:swept]]) / max(rates) for swept in range(1, pairs + 1)]
        tops = [own.argmax() in order[:k] for k in (1, 5, 10)]
        within_1db = 10 * np.log10(max(own) / own[order[0]]) <= 1
        swept = [float(own.argmax() in order[:2]), 2]
        assert scores.tolist() == pytest.approx(
            [*map(float, tops), reached[0], float(within_1db), *swept, *reached]
        )


def test_no_prediction_reaches_nothing():
    assert not np.nansum(link_scores(np.array([[-1, -1]]), truth_of(np.array([[1.0, 2.0]]))))


def test_the_sweep_is_the_shortest_that_reaches_95_percent():
    assert sweep_saved(np.array([0.5, 0.94, 0.96, 1]), pairs=12) == 0.75
    assert sweep_saved(np.array([0.5, 0.6]), pairs=12) == 0


def test_intervals_cover_the_true_mean_about_95_times_in_100():
    draws = np.random.default_rng(0).normal(size=(200, 30))
    covered = [low < 0 < high for low, high in (interval(values, np.ones(30)) for values in draws)]
    assert 0.89 < np.mean(covered) < 0.99


def site_scores(name, links, **hits_by_model):
    run = {
        "split": "trajectory",
        "label_fraction": 0.3,
        "seed": 0,
        "labels_used": 0.3,
        "subset": "all",
        "tx_set": None,
        "tx": None,
    }
    rows = [
        run | {"model": model, "cluster": cluster, "links": links, "sums": [float(count)] * 7}
        for model, hits in hits_by_model.items()
        for cluster, count in enumerate(hits)
    ]
    return with_metadata(pa.Table.from_pylist(rows), site=name, pairs=2)


def test_a_steady_lead_is_certain_although_the_accuracies_overlap():
    site = site_scores("a", 100, paper=[10, 50, 90], most_frequent=[15, 55, 95])
    paper, other = metrics_table([site]).to_pylist()
    assert other["top1_low"] < paper["top1"] < other["top1"] < paper["top1_high"]
    assert (other["gain_low"], other["top1_gain"], other["gain_high"]) == (0.05, 0.05, 0.05)
    assert paper["top1_gain"] is None


def test_the_mean_weighs_sites_equally_and_one_trajectory_gives_no_interval():
    sites = site_scores("a", 1000, most_frequent=[900]), site_scores("b", 10, most_frequent=[1])
    mean, first, _ = metrics_table(sites).to_pylist()
    assert (mean["environment"], mean["top1"], mean["links"]) == (MEAN_OF_SITES, 0.5, 1010)
    assert (mean["top1_low"], mean["top1_high"], first["top1_low"]) == (0.1, 0.9, None)


def test_runs_are_listed_once_and_nothing_is_trained_from_scratch_on_no_labels():
    grid = Runs(models=("paper", "scratch"), label_fractions=(0, 0.1))
    runs = Evaluation(runs=(grid,), extended_runs=(grid,)).each_run(extended=True)
    assert [(run.model, run.label_fraction) for run in runs] == [
        ("paper", 0),
        ("paper", 0.1),
        ("scratch", 0.1),
    ]

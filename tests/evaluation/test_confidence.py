import numpy as np
import pytest

from pipeline_lib.evaluation.confidence import least_chance, sweep_sizes


@pytest.mark.parametrize("coverage", [0.8, 0.95])
def test_sets_reach_their_coverage_even_from_an_overconfident_model(coverage):
    random = np.random.default_rng(0)
    truth = random.dirichlet(np.full(30, 0.2), 8000)
    best = (truth.cumsum(axis=1) > random.random((8000, 1))).argmax(axis=1)
    chances = truth**3 / (truth**3).sum(axis=1, keepdims=True)
    given = chances[np.arange(8000), best]
    sizes = sweep_sizes(chances[4000:], least_chance([np.sort(given[:4000])], coverage))
    assert np.mean((chances[4000:] > given[4000:, None]).sum(axis=1) < sizes) == pytest.approx(
        coverage, abs=0.02
    )


def test_too_few_labels_vouch_for_nothing_and_the_most_cautious_set_counts():
    assert least_chance([np.linspace(0.5, 1, 18)], 0.95) == 0
    assert least_chance([np.linspace(0.5, 1, 19), np.linspace(0.2, 1, 19), [0.01]], 0.95) == 0.2

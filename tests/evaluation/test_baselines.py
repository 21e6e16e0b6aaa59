"""On prepared sites, where the best pair changes every 5 m of the route."""

import numpy as np
import pytest

from pipeline_lib.evaluation import baselines
from pipeline_lib.evaluation.pointing import ahead_m
from pipeline_lib.evaluation.settings import Evidence
from pipeline_lib.evaluation.truth import Truth, trajectory_truth
from pipeline_lib.training.examples import Examples
from tests.training.prepared import MODEL, PAIRS, RADIO, best_pair, prepared_site


@pytest.fixture
def examples(tmp_path):
    return Examples([prepared_site(tmp_path, "t", trajectories=2, frames=41)], MODEL)


@pytest.fixture
def truth(examples):
    trajectories = examples.sites[0].files.trajectories
    return Truth.joined([trajectory_truth(each, Evidence(), RADIO, MODEL) for each in trajectories])


def by_trajectory(examples):
    return [examples.links[examples.frames.trajectory[examples.links.window] == index] for index in (0, 1)]


def test_steady_motion_is_extrapolated_to_the_labels_frame(examples, truth):
    links = examples.links
    assert ahead_m(examples, links)[:, 0] == pytest.approx(truth.position_m[links.label_row, 0])
    assert np.array_equal(truth.best[links.label_row], links.pairs[:, 0])


def test_the_last_beam_is_that_of_the_windows_end(examples, truth):
    links = examples.links
    expected = best_pair(examples.frames.position_m[links.window, 0], links.station)
    assert np.array_equal(baselines.last_beam(truth, links)[:, 0], expected)
    assert (expected != links.pairs[:, 0]).any()


def test_the_nearest_position_copies_the_same_stations_label(examples, truth):
    labelled, links = by_trajectory(examples)
    ranked = baselines.nearest_position(examples, truth, labelled[labelled.station == 1], links)
    assert np.mean((ranked[:, 0] == links.pairs[:, 0])[links.station == 1]) > 0.9
    assert (ranked[links.station == 0] == -1).all()


def test_the_most_frequent_pairs_are_counted_per_station(examples):
    labelled, links = by_trajectory(examples)
    x_m = examples.frames.position_m[labelled.window + MODEL.horizon, 0]
    ranked = baselines.most_frequent(labelled[(x_m > 5) & (x_m < 12)], links, PAIRS)
    assert np.array_equal(ranked[:, :2], links.station[:, None] + [1, 2])
    of_one_station = labelled[(x_m > 5) & (x_m < 12) & (labelled.station == 0)]
    assert (baselines.most_frequent(of_one_station, links, PAIRS)[:, :2] == [1, 2]).all()

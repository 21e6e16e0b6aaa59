import numpy as np
import pytest
from scipy.spatial.distance import cdist

from pipeline_lib.errors import InputError
from pipeline_lib.models.settings import Model
from pipeline_lib.training.examples import Examples
from pipeline_lib.training.settings import Finetuning, Split
from pipeline_lib.training.splits import split_sources, split_target
from tests.training.prepared import MODEL, prepared_grid, prepared_site

GRID_MODEL = Model(window=1, horizon=0)


def touched(examples, windows):
    """The rows that these windows read, as input or as label."""
    return {*examples.frames_of(windows).ravel(), *(windows + examples.model.horizon)}


@pytest.mark.parametrize("trajectories", [(1,), (2,), (1, 1, 1), (3, 1), (2, 2, 2, 2)])
def test_no_source_frame_both_trains_and_validates(tmp_path, trajectories):
    sites = [prepared_site(tmp_path, f"s{i}", count) for i, count in enumerate(trajectories)]
    examples = Examples(sites, MODEL)
    training, validation = split_sources(examples, Split(), seed=0)
    assert len(training) >= len(validation) > 0
    assert not touched(examples, training) & touched(examples, validation)
    if sum(trajectories) > 1:
        assert not set(examples.frames.passage[training]) & set(examples.frames.passage[validation])


@pytest.mark.parametrize("trajectories", [1, 2, 3, 8])
def test_the_test_frames_are_unseen_and_the_same_at_every_fraction(tmp_path, trajectories):
    examples = Examples([prepared_site(tmp_path, "t", trajectories, frames=60)], MODEL)
    splits = {f: split_target(examples, Finetuning(label_fraction=f), Split(), 0) for f in (0, 0.1, 0.3)}
    for fraction, (training, validation, test) in splits.items():
        labelled = np.concatenate([training, validation])
        assert len(set(labelled)) == len(labelled) == round(fraction * len(examples.windows))
        assert not touched(examples, labelled) & touched(examples, test)
        assert np.array_equal(test, splits[0][2])


def test_a_long_source_trajectory_does_not_all_go_to_validation(tmp_path):
    sites = [prepared_site(tmp_path, name, 1, frames) for name, frames in (("short", 30), ("long", 100))]
    examples = Examples(sites, MODEL)
    for seed in range(4):
        training, validation = split_sources(examples, Split(), seed)
        assert len(training) > 3 * len(validation)
        assert not touched(examples, training) & touched(examples, validation)


def test_the_random_split_shares_no_label_but_leaks_frames(tmp_path):
    examples = Examples([prepared_site(tmp_path, "t")], MODEL)
    *labelled, test = split_target(examples, Finetuning(), Split(method="random"), 0)
    assert not set(np.concatenate(labelled)) & set(test)
    assert touched(examples, np.concatenate(labelled)) & touched(examples, test)


def test_a_lone_labelled_trajectory_is_trained_on_from_end_to_end(tmp_path):
    examples = Examples([prepared_site(tmp_path, "t", 3, frames=104)], MODEL)
    training, validation, _ = split_target(examples, Finetuning(), Split(), 0)
    assert training.min() < validation.min() < validation.max() < training.max()


def test_labels_come_evenly_from_the_first_three_of_eight_trajectories(tmp_path):
    examples = Examples([prepared_site(tmp_path, "t", 8, frames=104)], MODEL)
    training, validation, test = split_target(examples, Finetuning(label_fraction=0.03), Split(), 0)
    assert np.bincount(examples.frames.trajectory[[*training, *validation]]).tolist() == [8, 8, 8]
    assert set(examples.frames.trajectory[test]) == {3, 4, 5, 6, 7}


@pytest.mark.parametrize("seed", range(3))
def test_a_grid_is_split_by_tiles_with_a_buffer_and_every_station_on_both_sides(tmp_path, seed):
    examples = Examples([prepared_grid(tmp_path, "city")], GRID_MODEL)
    for sides in (
        split_sources(examples, Split(), seed),
        split_target(examples, Finetuning(), Split(), seed),
    ):
        for index, side in enumerate(sides):
            assert set(examples.links_of(side).station) == {0, 1, 2}
            apart_m = cdist(examples.frames.position_m[side], examples.frames.position_m[sides[index - 1]])
            assert apart_m.min() > Split().buffer_m


def test_too_few_labels_are_refused(tmp_path):
    examples = Examples([prepared_site(tmp_path, "t")], MODEL)
    with pytest.raises(InputError, match="gives 1 of its"):
        split_target(examples, Finetuning(label_fraction=0.01), Split(), 0)


def test_labels_can_be_drawn_at_random_from_the_same_frames(tmp_path):
    examples, tuning = (
        Examples([prepared_site(tmp_path, "t", frames=60)], MODEL),
        Finetuning(label_fraction=0.1),
    )
    even, drawn, again = (
        split_target(examples, tuning, Split(labels=labels), seed)
        for labels, seed in (("even", 0), ("random", 0), ("random", 1))
    )
    assert len({tuple(each[0]) for each in (even, drawn, again)}) == 3
    assert (len(drawn[0]), drawn[2].tolist()) == (len(even[0]), even[2].tolist())

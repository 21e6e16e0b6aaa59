import numpy as np
import pytest

from pipeline_lib.errors import InputError
from pipeline_lib.training.examples import Examples
from tests.training.prepared import MODEL, best_pair, prepared_grid, prepared_site


def test_a_window_is_labelled_by_the_frame_one_horizon_after_its_end(tmp_path):
    examples = Examples([prepared_site(tmp_path, "a"), prepared_site(tmp_path, "b", stations=3)], MODEL)
    links, frames = examples.links, examples.frames
    assert len(links) == 3 * (30 - 2 - 2) * (2 + 3)
    assert (links.label_frame == frames.number[links.window] + MODEL.horizon).all()
    ahead_m = frames.position_m[links.window + MODEL.horizon, 0]
    assert (links.pairs[:, 0] == best_pair(ahead_m, links.station)).all()


def test_no_window_spans_a_gap_or_two_trajectories(tmp_path):
    examples = Examples([prepared_site(tmp_path, "a", frames=[*range(8), *range(20, 28)])], MODEL)
    rows = examples.frames_of(examples.windows)
    assert (np.diff(examples.frames.number[rows]) == 1).all()
    assert (np.diff(examples.frames.passage[rows]) == 0).all()
    assert set(examples.frames.number[examples.windows]) == {2, 3, 4, 5, 22, 23, 24, 25}


def test_outages_are_counted_and_never_become_beam_zero(tmp_path):
    site = prepared_site(
        tmp_path, "a", trajectories=1, outage=lambda x_m, station: (station == 1) & (x_m >= 10)
    )
    examples = Examples([site], MODEL)
    assert examples.sites[0].outages == 15
    assert examples.links.label_frame[examples.links.station == 1].max() == 14


def test_links_of_gathers_every_link_of_the_windows_in_their_order(tmp_path):
    examples = Examples([prepared_site(tmp_path, "a", outage=lambda x_m, s: (x_m > 9) & (s == 0))], MODEL)
    windows = np.random.default_rng(0).permutation(examples.windows)[:20]
    plain = [window for window in windows for other in examples.links.window if other == window]
    assert examples.links_of(windows).window.tolist() == plain


def test_trajectories_shorter_than_a_window_are_refused(tmp_path):
    with pytest.raises(InputError, match=r"site a: no labelled link .* lower model\.window"):
        Examples([prepared_site(tmp_path, "a", frames=4)], MODEL)


def test_a_grid_is_refused_as_a_time_series(tmp_path):
    with pytest.raises(InputError, match=r"Set model\.window to 1"):
        Examples([prepared_grid(tmp_path, "city")], MODEL)

from unittest import mock

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pipeline_lib import path_batches
from pipeline_lib.errors import InputError
from pipeline_lib.formats.parquet import table_metadata
from pipeline_lib.geometry.phasor import phasor
from pipeline_lib.geometry.poses import rotation, zenith_azimuth_deg
from pipeline_lib.labelling import beam_counts, direct_pairs, label_rays, pair_rates
from pipeline_lib.radio.settings import Radio
from tests.radio import literal
from tests.radio.rays import path, random_link, ray_table

SMALL = {"base_station": {"shape": (4, 3)}, "subcarriers": 16, "taps": 24}


def assert_literal(label, rates, count):
    """The label has the leading pairs of `rates`, in any order where they tie."""
    tolerance = {"rtol": 0, "atol": 2e-10 * rates.max()}
    assert len(set(label["pairs"])) == min(count, len(rates))
    np.testing.assert_allclose(rates[label["pairs"]], np.sort(rates)[::-1][:count], **tolerance)
    np.testing.assert_allclose(label["rate"], rates.max(), rtol=1e-9)
    np.testing.assert_allclose(label["values"], rates[label["pairs"]], rtol=1e-6, atol=tolerance["atol"])


def test_default_labels_are_those_of_the_literal_equations():
    rng = np.random.default_rng(0)
    links = [random_link(rng, paths, spread_s=1.2e-6) for paths in (1, 7, 25, 40)]
    for link, label in zip(links, label_rays(ray_table(links), Radio()).to_pylist(), strict=True):
        rates = literal.rates(link, Radio())
        assert (label["tx_beam"], label["rx_beam"]) == divmod(rates.argmax(), 4)
        assert_literal(label, rates, Radio().leading_pairs)


@given(
    seed=st.integers(0, 2**32),
    shapes=st.tuples(*[st.tuples(st.integers(1, 4), st.integers(1, 3))] * 2),
    subcarriers=st.sampled_from([1, 5, 16, 37]),
    roll_off=st.sampled_from([0, 0.1, 0.25, 0.37, 1]),
    noise_dbm=st.sampled_from([-200, -87, -60, 100]),
    count=st.integers(1, 12),
    spread_s=st.sampled_from([0, 1e-9, 2e-7]),
    has_phase=st.booleans(),
)
def test_any_set_up_gives_the_literal_labels(
    seed, shapes, subcarriers, roll_off, noise_dbm, count, spread_s, has_phase
):
    rng = np.random.default_rng(seed)
    radio = Radio(
        base_station={"shape": shapes[0], "oversampling": (min(shapes[0][0], 2), 1)},
        user={"shape": shapes[1]},
        subcarriers=subcarriers,
        taps=24,
        roll_off=roll_off,
        noise_dbm=noise_dbm,
        max_paths=6,
        leading_pairs=count,
    )
    links = [random_link(rng, paths, spread_s) for paths in rng.integers(1, 10, 3)]
    if not has_phase:
        links[1] = [row | {"phase_deg": None} for row in links[1]]
    tx_rotation, rx_rotation = rotation(rng.uniform(-180, 180, (2, 3, 3)))
    labels = label_rays(ray_table(links), radio, tx_rotation, rx_rotation).to_pylist()
    every_pair = np.tile(np.arange(np.prod(beam_counts(radio))), (3, 1))
    all_rates = pair_rates(ray_table(links), radio, every_pair, tx_rotation, rx_rotation)
    for row, link in enumerate(links):
        rates = literal.rates(link, radio, tx_rotation[row], rx_rotation[row])
        assert_literal(labels[row], rates, count)
        np.testing.assert_allclose(all_rates[row], rates, rtol=1e-8, atol=1e-12 * rates.max())


@pytest.mark.parametrize("spread_s", [0, 1e-8, 5e-7])
def test_the_search_skips_no_pair_that_trying_them_all_would_keep(spread_s):
    rng = np.random.default_rng(3)
    rays, radio = ray_table([random_link(rng, 25, spread_s) for _ in range(200)]), Radio(subcarriers=64)
    rates = pair_rates(rays, radio, np.tile(np.arange(256), (200, 1)))
    assert label_rays(rays, radio)["pairs"].to_pylist() == np.argsort(-rates)[:, :8].tolist()


@given(st.floats(-1e7, 1e7) | st.sampled_from([0, np.pi, -np.pi, np.pi / 2, 3 * np.pi]))
def test_the_fast_phasor_is_the_exponential(angle_rad):
    assert abs(phasor(np.array([angle_rad], float)) - np.exp(1j * angle_rad)) < 1e-15


def test_a_lone_path_on_a_beam_has_the_full_array_gain():
    # Direction cosines (1/4, 1/2) are beam (1, 2) of 8 x 8; (0, 1) is beam (0, 1) of 2 x 2.
    departure = zenith_azimuth_deg([0.25, 0.5, np.sqrt(1 - 0.25**2 - 0.5**2)])
    link = [path(-87.0, departure=np.array(departure), arrival=(90, 90))]
    [label] = label_rays(ray_table([link]), Radio()).to_pylist()
    assert (label["tx_beam"], label["rx_beam"]) == (2 * 8 + 1, 1 * 2 + 0)
    assert label["rate"] == pytest.approx(np.log2(1 + 64 * 4))
    assert label["pairs"] == [17 * 4 + 2, *range(7)]  # all others are nulls, and tie


@pytest.mark.parametrize(("nudge", "winner"), [(0, 0), (1e-9, 1), (-1e-9, 0)])
def test_a_true_tie_goes_to_the_lower_beam_and_a_near_tie_to_the_better(nudge, winner):
    midway = (np.rad2deg(np.arcsin(1 / 8 + nudge)), 0)
    link = [path(departure=midway, arrival=(0, 0))]
    assert label_rays(ray_table([link]), Radio(leading_pairs=1))["tx_beam"].to_pylist() == [winner]


def test_the_highest_rate_wins_over_the_highest_mean_power():
    fading = [path(-61.5, delay_s=delay_s, departure=(0, 0)) for delay_s in (0, 3e-8)]
    flat = path(-60, delay_s=0, departure=(30, 0))
    radio = Radio(leading_pairs=1)
    assert label_rays(ray_table([[*fading, flat]]), radio)["tx_beam"].to_pylist() == [2]


def test_paths_that_cancel_beyond_float32_leave_the_weak_path_to_win():
    link = [path(-40, 0), path(-40, 180), path(-160, 30, departure=(20, 130), arrival=(10, 10))]
    radio = Radio(**SMALL, leading_pairs=1)
    assert label_rays(ray_table([link]), radio)["pairs"].to_pylist() == [
        [literal.rates(link[2:], radio).argmax()]
    ]


def test_a_label_does_not_depend_on_the_other_links_or_the_batch_size():
    rng = np.random.default_rng(1)
    links = [random_link(rng, paths) for paths in rng.choice([0, 3, 25, 30], 150)]
    together = label_rays(ray_table(links), Radio())
    with mock.patch.object(path_batches, "BATCH_BYTES", 1):
        assert label_rays(ray_table(links), Radio()).equals(together)


def test_labels_do_not_depend_on_the_number_of_threads():
    rng = np.random.default_rng(1)
    rays = ray_table([random_link(rng, paths) for paths in rng.integers(0, 26, 100)])
    with mock.patch("pyarrow.cpu_count", side_effect=[1, 4]):
        assert label_rays(rays, Radio()).equals(label_rays(rays, Radio()))


def test_an_outage_has_no_beam():
    rays = ray_table([[], [path()], []])
    labels = label_rays(rays, Radio())
    for name in ("tx_beam", "rx_beam", "rate"):
        assert labels[name].is_null().to_pylist() == [True, False, True]
    assert [len(pairs) for pairs in labels["pairs"].to_pylist()] == [0, 8, 0]
    rates = pair_rates(rays, Radio(), np.tile([3, -1], (3, 1)))
    assert np.isfinite(rates).tolist() == [[False, False], [True, False], [False, False]]


@pytest.mark.parametrize("links", [[], [[]]])
def test_a_table_may_hold_no_path(links):
    assert label_rays(ray_table(links), Radio())["rate"].to_pylist() == [None] * len(links)


def test_labels_record_where_phase_was_missing():
    blind = [path(phase_deg=None), path(phase_deg=None)]
    labels = label_rays(ray_table([blind, []]), Radio())
    assert table_metadata(labels) == {"tx_beams": 64, "rx_beams": 4, "method": "power_sum"}
    mixed = label_rays(ray_table([blind, [], [path(-80 + 10 * np.log10(2))]]), Radio())
    assert table_metadata(mixed)["method"] == "mixed"
    assert mixed["method"].to_pylist() == ["power_sum", None, "coherent"]
    assert mixed["rate"][0].as_py() == pytest.approx(mixed["rate"][2].as_py())


def test_time_starts_at_the_first_path_kept():
    dropped = path(-120, delay_s=1e-8)
    far = path(delay_s=9e-6)
    rates = label_rays(ray_table([[dropped, far], [path()]]), Radio(max_paths=1))["rate"].to_pylist()
    assert rates[0] == rates[1]


def test_late_paths_stop_the_job_only_above_one_percent_of_the_power():
    def link(late_dbm):
        return ray_table([[path()], [path(-80, delay_s=0), path(late_dbm, delay_s=1.275e-6)]])

    assert label_rays(link(-100.1), Radio())["rate"].null_count == 0
    with pytest.raises(InputError, match=r"rx 2: .*1270 ns.*radio\.taps from 128 to 129"):
        label_rays(link(-99.9), Radio())
    assert label_rays(link(-80), Radio(taps=129))["rate"].null_count == 0


def test_too_many_pairs_are_refused():
    with pytest.raises(InputError, match="limit"):
        beam_counts(Radio(base_station={"shape": (64, 64)}, user={"shape": (16, 16)}))


def test_direct_pairs_are_the_labels_of_a_lone_direct_path():
    rng = np.random.default_rng(2)
    tx_m, rx_m = rng.uniform(-20, 20, (2, 30, 3))
    turns = rotation(rng.uniform(-180, 180, (2, 30, 3)))
    links = [
        [path(departure=np.array(zenith_azimuth_deg(offset)), arrival=np.array(zenith_azimuth_deg(-offset)))]
        for offset in rx_m - tx_m
    ]
    labels = label_rays(ray_table(links), Radio(), *turns)
    assert direct_pairs(tx_m, rx_m, Radio(), *turns, 8).tolist() == labels["pairs"].to_pylist()


def test_direct_pairs_need_two_known_and_distinct_positions():
    rx_m = np.array([[np.nan, 0, 0], [0, 0, 0], [0, 0, -5]])
    radio = Radio(base_station={"shape": (2, 1)}, user={"shape": (1, 1)})
    assert direct_pairs(np.zeros((3, 3)), rx_m, radio, count=3).tolist() == [[-1] * 3, [-1] * 3, [0, 1, -1]]
    assert direct_pairs(np.zeros((2, 3)), rx_m[:2], radio).tolist() == [[-1], [-1]]

import json
from dataclasses import replace

import h5py
import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pipeline_lib.errors import InputError
from pipeline_lib.geometry.poses import rotation
from pipeline_lib.labelling import write_channels
from pipeline_lib.radio.pulse import path_taps
from pipeline_lib.radio.settings import Radio
from tests.radio import literal
from tests.radio.rays import path, random_link, ray_table

RADIO = Radio(base_station={"shape": (3, 2)}, subcarriers=32, taps=24, max_paths=5)


@given(
    whole=st.integers(0, 140),
    fraction=st.sampled_from([0, 1e-15, 1e-5, 9.99e-4, 1.001e-3, 0.25, 1 / 3, 0.5, 0.999]),
    roll_off=st.sampled_from([0, 0.1, 0.2, 0.3, 0.4, 1]),
)
def test_the_pulse_is_the_raised_cosine_at_and_near_its_singularities(whole, fraction, roll_off):
    delay = whole + fraction
    expected = [literal.raised_cosine(n - delay, 1, roll_off) for n in range(128)]
    np.testing.assert_allclose(
        path_taps(np.array([[delay]]), Radio(roll_off=roll_off))[0, 0], expected, atol=1e-10
    )


def test_the_pulse_takes_its_limit_at_the_singularity():
    taps = path_taps(np.array([[2.5]]), Radio(roll_off=1))[0, 0]
    np.testing.assert_allclose(taps[:6], [0, 0, 0.5, 0.5, 0, 0], atol=1e-15)


@pytest.mark.parametrize(("size", "subcarriers"), [(32, None), (32, [31, 0, 7]), (10, None)])
def test_the_file_holds_the_literal_channels(tmp_path, size, subcarriers):
    rng = np.random.default_rng(0)
    radio = RADIO.model_copy(update={"subcarriers": size})
    links = [random_link(rng, paths) for paths in (3, 0, 8, 1, 3)]
    turns = rotation(rng.uniform(-180, 180, (2, 5, 3)))
    rays = ray_table(links)
    rays = replace(rays, links=rays.links.append_column("trajectory", pa.array(["Straße"] * 5)))
    write_channels(tmp_path / "h.h5", rays, radio, *turns, subcarriers)
    kept = subcarriers or list(range(size))
    with h5py.File(tmp_path / "h.h5") as file:
        assert file["H"].shape == (5, len(kept), 4, 6)
        assert file["H"].chunks[0] == 1
        assert file["subcarriers"][:].tolist() == kept
        assert file["links/paths"][:].tolist() == [3, 0, 8, 1, 3]
        assert file["links/trajectory"].asstr()[0] == "Straße"
        assert Radio(**json.loads(file.attrs["radio"])) == radio
        for row, link in enumerate(links):
            expected = literal.channel(link, radio, *turns[:, row])[kept] if link else 0
            np.testing.assert_allclose(file["H"][row], expected, rtol=1e-6, atol=1e-16)


def test_equal_paths_half_a_cycle_apart_cancel_on_that_subcarrier(tmp_path):
    write_channels(tmp_path / "h.h5", ray_table([[path(0, delay_s=0), path(0, delay_s=4e-8)]]), RADIO)
    with h5py.File(tmp_path / "h.h5") as file:
        np.testing.assert_allclose(np.abs(file["H"][0, [0, 4], 0, 0]), [2, 0], atol=1e-6)


def test_a_table_with_no_link_gives_an_empty_file(tmp_path):
    write_channels(tmp_path / "h.h5", ray_table([]), RADIO)
    with h5py.File(tmp_path / "h.h5") as file:
        assert file["H"].shape == (0, 32, 4, 6)


@pytest.mark.parametrize(
    ("link", "subcarriers", "cause"),
    [([path(phase_deg=None)], None, "no phase"), ([path()], [32], "0 to 31"), ([path()], [], "one or more")],
)
def test_a_refusal_leaves_no_file(tmp_path, link, subcarriers, cause):
    with pytest.raises(InputError, match=cause):
        write_channels(tmp_path / "h.h5", ray_table([link]), RADIO, subcarriers=subcarriers)
    assert not list(tmp_path.iterdir())

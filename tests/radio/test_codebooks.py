import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError

from pipeline_lib.errors import InputError
from pipeline_lib.formats.codebook_file import read_codebook
from pipeline_lib.labelling import beam_counts, label_rays, load_codebook
from pipeline_lib.radio.settings import Array, Radio
from tests.radio import literal
from tests.radio.rays import random_link, ray_table

WEIGHTS = np.array([[0.5, 0.5 - 0.25j, -1j], [1, -0.5, 0.001 + 2j]])


def test_oversampling_adds_beams_between_the_dft_beams():
    array = Array(shape=(4, 2), oversampling=(2, 3))
    np.testing.assert_allclose(load_codebook(array).weights.T, literal.dft_beams(array), atol=1e-14)


def test_an_axis_of_one_element_has_one_beam():
    assert beam_counts(Radio(base_station={"shape": (8, 1), "oversampling": (4, 4)})) == (32, 4)


def test_a_section_without_a_shape_keeps_the_default():
    assert beam_counts(Radio(user={"oversampling": (2, 2)})) == (64, 16)


def test_numbers_may_come_as_text_from_the_command_line():
    given = Radio(subcarriers="64", noise_dbm="-90", user={"shape": ["4", "1"], "oversampling": ["2", "1"]})
    assert given == Radio(subcarriers=64, noise_dbm=-90, user={"shape": (4, 1), "oversampling": (2, 1)})


@pytest.mark.parametrize(
    "user",
    [
        {"shape": (0, 2)},
        {"shape": (True, 2)},
        {"shape": ("2.5", 2)},
        {"shape": (100, 100)},
        {"hardware_weights": True},
        {"codebook_file": "w.csv", "oversampling": (2, 1)},
    ],
)
def test_settings_that_make_no_sense_are_refused(user):
    with pytest.raises(ValidationError):
        Radio(user=user)


@pytest.mark.parametrize("hardware", [False, True])
def test_a_file_of_weights_gives_the_literal_labels_at_any_scale(tmp_path, hardware):
    rng = np.random.default_rng(0)
    weights = np.exp(2j * np.pi * rng.random((6, 11))) / np.sqrt(6)
    np.save(tmp_path / "w.npy", 7 * (weights.conj() if hardware else weights))
    station = {"shape": (3, 2), "codebook_file": str(tmp_path / "w.npy"), "hardware_weights": hardware}
    radio, link = Radio(base_station=station, subcarriers=32, taps=24), random_link(rng, 5)
    rates = literal.rates(link, radio, tx_beams=weights.T)
    [label] = label_rays(ray_table([link]), radio).to_pylist()
    assert label["pairs"] == np.argsort(-rates)[:8].tolist()
    assert label["rate"] == pytest.approx(rates.max(), rel=1e-12)


@pytest.mark.parametrize("ends", [["user"], ["base_station", "user"]])
@pytest.mark.parametrize("phase", [{}, {"phase_deg": None}])
def test_dft_beams_from_a_file_give_the_labels_of_the_built_in_ones(tmp_path, ends, phase):
    rng = np.random.default_rng(0)
    arrays = {"base_station": {"shape": (8, 5)}, "user": {"shape": (3, 2)}}
    rays = ray_table([[row | phase for row in random_link(rng, 25)] for _ in range(40)])
    built = label_rays(rays, Radio(**arrays, leading_pairs=2))
    for end in ends:
        np.save(tmp_path / f"{end}.npy", load_codebook(Array(**arrays[end])).weights)
        arrays[end]["codebook_file"] = str(tmp_path / f"{end}.npy")
    read = label_rays(rays, Radio(**arrays, leading_pairs=2))
    assert read["pairs"].equals(built["pairs"])
    np.testing.assert_allclose(read["rate"], built["rate"], rtol=1e-12)


@pytest.mark.parametrize("shape", [(4, 2), (8, 1)])
def test_a_dft_codebook_read_from_a_file_points_the_same_way(tmp_path, shape):
    built = load_codebook(Array(shape=shape))
    np.savetxt(tmp_path / "w.csv", built.weights, delimiter=",")
    read = load_codebook(Array(shape=shape, codebook_file=str(tmp_path / "w.csv")))
    np.testing.assert_allclose(read.peak_cosines(), built.peak_cosines())


@pytest.mark.parametrize(
    "text",
    [
        "0.5,0.5-0.25j,-1j\n1,-0.5,0.001+2j",
        "\ufeff0.5+0i,0.5-0.25i,-i\r\n1+0i,-0.5+0i,1E-03+2i\r\n,,\r\n",
        "0,5;0,5-0,25i;-1i;\n1;-0,5;0,001+2i;\n",
        '# my array; 2 elements\n"0.5", "0.5 - 0.25i", (-0-1j)\n\n1, -0.5, 0.001 + 2i\n',
        "0.5\t0.5-0.25j\t-1j\n1\t-0.5\t0.001+2j\n",
    ],
)
def test_weights_are_read_as_python_matlab_and_spreadsheets_save_them(tmp_path, text):
    (tmp_path / "w.csv").write_bytes(text.encode())
    np.testing.assert_array_equal(read_codebook(tmp_path / "w.csv", 2), WEIGHTS)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("a,b\n1,1\n1,-1", "w.csv:1: 'a' is not a complex number"),
        (",0,1\n0,1,1\n1,1,-1", "w.csv:1: '' is not"),
        ("1,1\n1,(1)", "w.csv:2: .* may be a negative number"),
        ("1,1\n1", "w.csv:2: this row has 1 weights"),
        ("1,1\n1,1\n1,1", r"\(3, 2\), but the array has 2 elements"),
        ("", "the array has 2 elements"),
        ("1,0\n1,0", "beam 1 .* all zero"),
        ("nan,1\n1,1", "beam 0 .* not finite"),
        (np.array([[{}], [{}]]), "not a NumPy array of numbers"),
        (np.array([["1"], ["1"]]), "not a NumPy array of numbers"),
        (np.ones((2, 5000)), "limit of 4096 beams"),
        (None, "no such codebook file"),
    ],
)
def test_a_wrong_file_is_refused_by_cause(tmp_path, content, cause):
    file = tmp_path / ("w.csv" if isinstance(content, str) else "w.npy")
    if isinstance(content, str):
        file.write_text(content)
    elif content is not None:
        np.save(file, content)
    with pytest.raises(InputError, match=cause):
        read_codebook(file, 2)


def test_a_npy_file_cut_off_at_any_byte_is_refused(tmp_path):
    np.save(tmp_path / "w.npy", WEIGHTS)
    whole = (tmp_path / "w.npy").read_bytes()
    for size in range(len(whole)):
        (tmp_path / "w.npy").write_bytes(whole[:size])
        with pytest.raises(InputError):
            read_codebook(tmp_path / "w.npy", 2)


@given(st.text('019.,;\t\n\r+-ije"( #\0', max_size=30))
def test_any_text_gives_usable_weights_or_a_message(tmp_path_factory, text):
    file = tmp_path_factory.getbasetemp() / "fuzzed_weights.csv"
    file.write_text(text)
    try:
        weights = read_codebook(file, 1)
    except InputError as error:
        assert file.name in str(error)
    else:
        assert np.isfinite(weights).all() and weights.all()

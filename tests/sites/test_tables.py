"""Positions and sweeps, as spreadsheets and scripts save them."""

from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pipeline_lib.errors import InputError
from pipeline_lib.formats import csv_text
from pipeline_lib.formats.positions import read_positions
from pipeline_lib.formats.site_description import PositionOptions, SweepOptions
from pipeline_lib.formats.sweeps import read_sweeps
from tests.sites.folders import write_text

ORIGIN = {"latitude_deg": 0, "longitude_deg": 10}


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("tables") / "table.csv"


def positions(path, text, **options):
    return read_positions(write_text(path, text), PositionOptions(**options))


def sweeps(path, text, stations=("bs",), beams=(3, 1), **options):
    return read_sweeps(write_text(path, text), SweepOptions(**options), stations, beams)


@pytest.mark.parametrize(
    "text",
    [
        "frame,x,y,z\n2,1.5,2,3\n10,-4,5,6\n",
        "\ufeffFrame No.;Pos X (m);Pos Y (m);Height\r\n10;-4;5;6\r\n;;;\r\n2;1,5;2;3\r\n",
        "Walk 3, one row per frame\n\nframe\tx_mm\ty_cm\tz\tnote\n2\t1500\t200\t3\tok\n10\t-4000\t500\t6\t\n",
        "# frame x y z\n2.0e+00  1.5 2 3\n# a pause\n1.0e+01 \N{MINUS SIGN}4 5 6",
        ',frame,z,y,x\n0,"2","3","2","1.5"\n1,10,6,5,-4\n',
        "sep=;\nframe;x;y;z\n2;1.5;2;3\nframe;x;y;z\n10;-4;5;6\n",
    ],
)
def test_positions_as_they_are_saved(path, text):
    track = positions(path, text)
    assert track.frame.tolist() == [2, 10] and track.heading_deg is None
    np.testing.assert_allclose(track.position_m, [[1.5, 2, 3], [-4, 5, 6]])


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("1,2,3,4", "no header line"),
        ("frame,x,y,z", "a header and no rows"),
        ("frame,x,y,z\n,m,m,m\n1,2,3,4", ":2: seems to be a second header row"),
        ("frame,x,y,z\n1,2,3,4\n2,2,5,3,4", ":3: has 5 cells"),
        ("frame,x,y,z\n1,2,3,4\n2,2", ":3: has 2 cells"),
        ("frame,x,y,z\n1,2,,4", "`y` has no value"),
        ("frame,x,y,z\n1,2,#REF!,4", "not a finite number"),
        ("frame,x,y,z\n1,2,1_0,4", "not a finite number"),
        ("frame,x,y,z\n1,2,1e999,4", "not a finite number"),
        ("frame;x;y;z\n1;1.234;3;4", "decimal mark"),
        ("frame\tx\ty\tz\n1\t1,234\t3\t4", "decimal mark"),
        ("frame,x,y,z\n1.5,2,3,4", "whole numbers"),
        ("frame,x,y,z\n1,2,3,4\n1,2,3,4", ":3: frame 1 is a duplicate of line 2"),
        ("frame,x,y\n1,2,3", "positions.height_m"),
        ("frame,x,x_m,y,z\n1,2,2,3,4", "mean the same"),
        ("frame,x (in),y,z\n1,2,3,4", "unknown unit"),
        ("frame,lat,lon\n1,2,3", "positions.origin"),
        ("frame,x,y,z,yaw\n1,2,3,4,3.14", "may be in radians"),
        ("frame,east,north,up,heading\n1,2,3,4,90", "positions.heading_from"),
    ],
)
def test_faulty_positions_name_the_cause(path, text, words):
    with pytest.raises(InputError, match=words):
        positions(path, text)


def test_headings_become_degrees_from_x(path):
    assert positions(path, f"frame,x,y,z,yaw_rad\n1,0,0,0,{np.pi}").heading_deg == pytest.approx([180])
    assert positions(path, "frame,x,y,z,heading\n1,0,0,0,30", heading_from="north").heading_deg == [60]


def test_gps_gives_the_known_lengths_of_a_degree(path):
    """On the equator, a degree is 111,319.5 m to the east and 110,574.3 m to the north."""
    text = "frame,latitude,longitude,altitude\n1,0,10.001,105\n2,-0.001,10,101\n"
    track = positions(path, text, origin=ORIGIN | {"altitude_m": 100})
    np.testing.assert_allclose(track.position_m, [[111.3195, 0, 5], [0, -110.5743, 1]], atol=0.005)
    with pytest.raises(InputError, match="where z is zero"):
        positions(path, text, origin=ORIGIN)
    with pytest.raises(InputError, match="order of latitude and longitude"):
        positions(path, "frame,lat,lon\n1,10,0", origin=ORIGIN, height_m=1)


def test_size_and_encoding_are_refused_plainly(path, monkeypatch):
    path.write_text("frame,x,y,z\n1,2,3,4", encoding="utf-16")
    with pytest.raises(InputError, match="not UTF-8"):
        read_positions(path, PositionOptions())
    monkeypatch.setattr(csv_text, "MAX_BYTES", 10)
    with pytest.raises(InputError, match="over the limit"):
        positions(path, "frame,x,y,z\n1,2,3,4")


@given(
    st.dictionaries(st.integers(0, 10**8), st.tuples(*[st.floats(-1e7, 1e7)] * 3), min_size=1, max_size=6),
    st.sampled_from([(",", "."), (";", ","), ("\t", "."), (" ", "."), ("|", ".")]),
    st.sampled_from(["\n", "\r\n", "\r", "\n\n"]),
)
def test_any_positions_come_back_exactly(path, rows, dialect, ending):
    separator, mark = dialect
    lines = [["frame", *"xyz"], *([frame, *place] for frame, place in rows.items())]
    track = positions(path, ending.join(separator.join(map(str, line)) for line in lines).replace(".", mark))
    assert list(zip(track.frame, map(tuple, track.position_m), strict=True)) == sorted(rows.items())


@given(
    st.sampled_from(
        ["", "frame,x,y,z,yaw\n", "frame;b0_db;b1_db;b2_db\n", "frame beam power_db\n", "frame,beam\n"]
    ),
    st.lists(st.sampled_from([*'012,,;; \t\n\n".-e#\0é', "nan", "1e400", "frame", "0,1,2"]), max_size=25),
)
def test_any_text_gives_a_table_or_a_message(path, header, pieces):
    text = header + "".join(pieces)
    with suppress(InputError):
        assert np.isfinite(positions(path, text).position_m).all()
    with suppress(InputError):
        assert np.isin(sweeps(path, text).pairs, [-1, 0, 1, 2]).all()


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("frame,beam_0_dbm,beam_1_dbm,beam_2_dbm\n4,-20,,-10\n5,,,\n", {}),
        ("Frame;Power 3 (mW);Power 1 (mW);Power 2 (mW)\n4;0,1;0,01;n/a\n", {}),
        ("frame,0,1,2\n4,-20,NaN,-10\n", {"power_unit": "db"}),
        ("frame,bs,beam,rsrp_dbm\n4,BS,0,-20\n4,bs,2,-10\n5,bs,,\n", {}),
        ("frame,beam,power\n4,3,0.1\n4,1,0.01\n", {"power_unit": "linear", "first_beam": 1}),
    ],
)
def test_powers_in_columns_or_rows_give_one_ranking(path, text, options):
    read = sweeps(path, text, **options)
    assert read.frame.tolist() == [4] and read.pairs[read.pairs >= 0].tolist() == [2, 0]
    np.testing.assert_allclose(read.powers[0, :2], [0.1, 0.01])


def test_a_beam_without_a_power_was_not_measured(path):
    path.write_text("frame,pair,Received power (dBm)\n1,0,-60\n1,1,\n1,2,-50\n")
    assert read_sweeps(path, SweepOptions(power_unit="dB"), ["bs"], (4, 1)).pairs.tolist() == [[2, 0]]


def test_the_best_beam_alone(path):
    read = sweeps(path, "frame,station,tx_beam,rx_beam\n1,b,3,2\n2,a,,\n3,a,1,1", "ab", (3, 2), first_beam=1)
    assert (read.frame.tolist(), read.station.tolist(), read.pairs.tolist()) == ([1, 3], [1, 0], [[5], [0]])
    assert np.isnan(read.powers).all()


def test_a_sweep_of_zeros_is_an_outage(path):
    assert sweeps(path, "frame,b0_mw,b1_mw,b2_mw\n1,0,0,0").pairs.tolist() == [[-1, -1, -1]]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("frame,best_beam\n1,2", "from 0 or from 1"),
        ("frame,best_beam\n1,0\n2,3", ":3: `best_beam` is 3, outside 0 to 2"),
        ("frame,best_beam\n1,0\n1,1", "duplicate"),
        ("frame,b0,b1,b2\n1,1,2,3", "does not give its powers' unit"),
        ("frame,b0_mw,b1_mw,b2_mw\n1,-60,-70,-80", "cannot be a linear power"),
        ("frame,b0_db,b1_db\n1,1,2", "has 2 beams, but the radio settings give 3 x 1"),
        ("frame,b0_db,b1_db,b3_db\n1,1,2,3", "numbered 3 where 2 is due"),
        ("frame,station,beam\n1,north,0", "'north' is not among"),
        ("frame,time\n1,2", "names no beams"),
    ],
)
def test_faulty_sweeps_name_the_cause(path, text, words):
    with pytest.raises(InputError, match=words):
        sweeps(path, text)


@given(st.lists(st.tuples(*[st.integers(-120, 0)] * 3), min_size=1, max_size=5))
def test_both_forms_of_a_sweep_agree_with_a_plain_sort(path, rows):
    wide = "frame,b0_db,b1_db,b2_db\n" + "".join(f"{n},{a},{b},{c}\n" for n, (a, b, c) in enumerate(rows))
    long = "".join(f"{n},{beam},{row[beam]}\n" for beam in (2, 0, 1) for n, row in enumerate(rows))
    expected = [sorted(range(3), key=lambda beam: -row[beam]) for row in rows]
    assert sweeps(path, wide).pairs.tolist() == expected
    assert sweeps(path, "frame,beam,power_db\n" + long).pairs.tolist() == expected

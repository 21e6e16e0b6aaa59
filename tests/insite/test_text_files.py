from unittest import mock

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pipeline_lib.errors import InputError
from pipeline_lib.formats.insite import pieces
from pipeline_lib.formats.insite.writer import TracedPath, write_paths_file
from tests.insite.exports import (
    DIALECTS,
    TX_M,
    loss_text,
    paths_text,
    positions,
    read,
    receivers,
    rows_of,
    rx_m,
    triple_text,
    write,
    write_triple,
)

LINKS = receivers(0, 2, 0, 1, 0)
COUNTS = st.lists(st.sampled_from([0, 0, 1, 2, 30]), max_size=8)


@pytest.fixture(scope="module")
def fresh(tmp_path_factory):
    """Makes a folder for each of hypothesis's examples."""
    return lambda: tmp_path_factory.mktemp("export")


def test_a_file_typed_out_gives_the_columns_in_their_places(tmp_path):
    text = "# hall\n2\n1 0\n2 1\n-71 1e-7 0\n1 2 -71.5 33 1.25e-07 80 -120 100 60\nTx-d-DS-Rx \n"
    table = read(write(tmp_path, "paths", text + "1 2 3\n0 0 0\n0 0 0\n4 5 6\n", "t007_03.r012"))
    key = {"frame": 0, "tx_set": 3, "tx": 7, "rx_set": 12, "rx": 2}
    values = {"power_dbm": -71.5, "phase_deg": 33, "delay_s": 1.25e-7, "interactions": "Tx-d-DS-Rx"}
    angles = {"aoa_zenith_deg": 80, "aoa_azimuth_deg": -120, "aod_zenith_deg": 100, "aod_azimuth_deg": 60}
    assert table.rays.to_pylist() == [key | {"path": 1} | values | angles]
    assert table.links["paths"].to_pylist() == [0, 1]
    assert positions(table, "tx") == [(1, 2, 3)] * 2
    assert positions(table, "rx") == [(None,) * 3, (4, 5, 6)]


@given(
    counts=COUNTS,
    dialect=st.sampled_from(DIALECTS),
    line_end=st.sampled_from(["\n", "\r\n"]),
    mark=st.sampled_from(["", "\ufeff"]),
    batch_bytes=st.sampled_from([700, 2000, pieces.BATCH_BYTES]),
)
def test_every_dialect_comes_back_whole_however_it_is_split(
    fresh, counts, dialect, line_end, mark, batch_bytes
):
    links = receivers(*counts)
    file = write(fresh(), "paths", mark + paths_text(links, dialect).replace("\n", line_end))
    with mock.patch.object(pieces, "BATCH_BYTES", batch_bytes):
        table = read(file)
    assert table.rays.to_pylist() == rows_of(links, *["phase_deg"] * (dialect != "3.3"))
    assert table.links["paths"].to_pylist() == counts
    assert positions(table, "tx") == [TX_M if any(counts) else (None,) * 3] * len(counts)
    assert positions(table, "rx") == [rx_m(rx) if n else (None,) * 3 for rx, n in enumerate(counts, start=1)]


@given(counts=COUNTS, given_file=st.integers(0, 3), batch_bytes=st.sampled_from([100, pieces.BATCH_BYTES]))
def test_the_triple_comes_back_whole_from_any_of_its_files(fresh, counts, given_file, batch_bytes):
    links, folder = receivers(*counts), fresh()
    path = [*write_triple(folder, links), folder][given_file]
    with mock.patch.object(pieces, "BATCH_BYTES", batch_bytes):
        table = read(path)
    assert table.rays.to_pylist() == rows_of(links, "interactions")
    assert table.links["paths"].to_pylist() == counts


def test_a_path_may_have_any_number_of_interactions(tmp_path):
    links = [[LINKS[1][0] | {"interactions": "Tx" + "-R-DS" * 150 + "-Rx"}]]
    assert read(write(tmp_path, "paths", paths_text(links))).rays.to_pylist() == rows_of(links)


def test_what_the_simulator_writes_is_read_back(tmp_path):
    direct = TracedPath(-60.0, 190.0, 1e-8, (), [(0, 0, 4), (3, 0, 1)])
    bounced = TracedPath(-75.5, 20.0, 3e-8, ("R",), [(0, 0, 4), (0, 4, 4), (3, 0, 1)])
    write_paths_file(tmp_path / "a.p2m", [[], [bounced, direct]])
    rays = read(tmp_path / "a.p2m").rays.to_pydict()
    assert (rays["rx"], rays["interactions"]) == ([2, 2], ["Tx-Rx", "Tx-R-Rx"])
    assert (rays["power_dbm"], rays["phase_deg"]) == ([-60, -75.5], [-170, 20])
    assert (rays["aod_zenith_deg"], rays["aod_azimuth_deg"]) == ([135, 90], [0, 90])
    assert (rays["aoa_zenith_deg"][0], rays["aoa_azimuth_deg"][0]) == (45, 180)


@pytest.mark.parametrize(
    ("dialect", "line_end", "links"),
    [("legacy", "\r\n", LINKS[1:4]), ("3.2", "\n", LINKS), ("3.3", "\n", LINKS[:4])],
)
def test_a_paths_file_cut_off_at_any_byte_is_refused_as_such(tmp_path, dialect, line_end, links):
    whole = paths_text(links, dialect).replace("\n", line_end)
    for size in range(len(whole)):
        with pytest.raises(InputError, match=r"hall\.paths\.t001_01\.r002\.p2m: is cut off"):
            read(write(tmp_path, "paths", whole[:size]))


def test_a_file_of_several_pieces_cut_off_anywhere_is_refused_as_such(tmp_path):
    whole = paths_text(receivers(1, 0, 1, 1, 0, 1), "legacy")
    with mock.patch.object(pieces, "BATCH_BYTES", 150):
        for size in range(0, len(whole), 2):
            with pytest.raises(InputError, match="is cut off"):
                read(write(tmp_path, "paths", whole[:size]))


@pytest.mark.parametrize("kind", ["cir", "doa", "dod", "pl"])
def test_a_companion_cut_off_at_any_byte_is_refused_by_its_own_name(tmp_path, kind):
    write_triple(tmp_path, LINKS)
    whole = loss_text(len(LINKS)) if kind == "pl" else triple_text(LINKS, kind)
    for size in range(kind == "pl", len(whole)):  # InSite itself leaves some tables empty
        write(tmp_path, kind, whole[:size])
        with pytest.raises(InputError, match=rf"hall\.{kind}\.t001_01\.r002\.p2m: is cut off"):
            read(tmp_path)


@pytest.mark.parametrize(
    ("line", "replacement", "cause"),
    [
        (22, "4", "5 receivers come before this line, not 4"),
        (22, "five", ":22: is not an InSite paths file"),
        (23, "2 0", ":23: .* is not the next receiver"),
        (24, "2 3", ":24: .* is not followed by that many paths"),
        (25, "-70.5 2e-7 three", ":25: .* not a number"),
        (25, "-70,5 2e-7 3e-8", ":25: .* not a number"),
        (26, "2 0 -70 0 1e-7 90 0 90 0", ":26: .* is not the next path"),
        (26, "1 1 -70 0 1e-7 90 0 90 0", ":26: .* the lines it announces"),
        (26, "1 0 -70 1e-7 90 0 90 0", "another number of fields"),
        (26, "1 0 nan 0 1e-7 90 0 90 0", ":26: .* impossible power_dbm"),
        (26, "1 0 -70 0 -1e-7 90 0 90 0", ":26: .* impossible delay_s"),
        (26, "1 0 -70 0 1e-7 270 0 90 0", ":26: .* impossible aoa_zenith_deg"),
        (27, "Tx-R-Rx", ":27: .* is not a chain"),
        (28, "inf 0 0", ":28: .* not finite"),
        (28, "1 2 3 4", ":28: .* fits no line"),
    ],
)
def test_a_wrong_line_is_named(tmp_path, line, replacement, cause):
    lines = paths_text([[path | {"interactions": "Tx-Rx"} for path in paths] for paths in LINKS]).split("\n")
    lines[line - 1] = replacement
    with pytest.raises(InputError, match=cause):
        read(write(tmp_path, "paths", "\n".join(lines)))


def test_the_line_of_an_error_counts_from_the_start_of_a_file_of_several_pieces(tmp_path):
    text = paths_text(receivers(*[2] * 20)).replace("\n20 2\n", "\n21 2\n")
    line = text.split("\n").index("21 2") + 1
    with mock.patch.object(pieces, "BATCH_BYTES", 1000), pytest.raises(InputError, match=f":{line}: "):
        read(write(tmp_path, "paths", text))


def test_a_receiver_past_the_size_limit_is_refused(tmp_path):
    limits = mock.patch.multiple(pieces, BATCH_BYTES=1000, MAX_PIECE_BYTES=4000)
    with limits, pytest.raises(InputError, match="between one receiver with paths and the next"):
        read(write(tmp_path, "paths", paths_text(receivers(200))))


def plain_reading(data):
    """The grammar, line by line: each path's receiver and numbers. Raises on anything else."""
    lines = [line.replace(b"\x01", b" ").split() for line in data.split(b"\n")]
    lines = [[*map(bytes.decode, line)] for line in lines if line and not line[0].startswith(b"#")]
    rows, paths = iter(lines), []
    [count] = next(rows)
    for rx in range(1, int(count) + 1):
        index, listed = map(float, next(rows))
        assert index == rx and (not listed or len(next(rows)) == 3)
        for number in range(1, int(listed) + 1):
            index, interactions, power_dbm, *_, delay_s, _, _, _, azimuth_deg = map(float, next(rows))
            [chain] = next(rows)
            assert index == number and chain.count("-") == interactions + 1
            assert all(len(next(rows)) == 3 for _ in range(int(interactions) + 2))
            paths.append((rx, power_dbm, delay_s, azimuth_deg, chain))
    assert next(rows, None) is None
    return paths


def test_damage_gives_a_message_or_what_a_plain_reader_sees(tmp_path):
    rng, accepted = np.random.default_rng(0), 0
    scraps = [
        b"",
        b"",
        b"\n",
        b" ",
        b"\t",
        b"\r",
        b"#",
        b"-",
        b".",
        b"e",
        b"0",
        b"7",
        b"\0",
        b"\x01",
        b"\xff",
        b"\n1 1\n",
    ]
    for trial in range(2000):
        data = paths_text(LINKS, DIALECTS[trial % 3]).encode()
        data = data[data.rindex(b"#") :]
        for _ in range(rng.integers(1, 3)):
            start = rng.integers(len(data))
            data = (
                data[:start] + scraps[rng.integers(len(scraps))] + data[start + rng.choice([0, 1, 1, 40]) :]
            )
        try:
            rays = read(write(tmp_path, "paths", data)).rays
        except InputError as error:
            assert "hall.paths" in str(error)
            continue
        accepted += 1
        columns = ("rx", "power_dbm", "delay_s", "aod_azimuth_deg", "interactions")
        assert list(zip(*(rays[name].to_pylist() for name in columns), strict=True)) == plain_reading(data), (
            data
        )
    assert 100 < accepted < 1900


@given(data=st.data(), dialect=st.sampled_from(DIALECTS))
@settings(max_examples=150)
def test_a_line_lost_or_repeated_is_always_refused(fresh, data, dialect):
    lines = [line for line in paths_text(LINKS, dialect).splitlines(True) if line[0] != "#"]
    lines[data.draw(st.integers(0, len(lines) - 1))] *= data.draw(st.sampled_from([0, 2]))
    with pytest.raises(InputError):
        read(write(fresh(), "paths", "".join(lines)))


@given(
    st.binary(max_size=60) | st.text("0129 .-e\n\r#TRx", max_size=60), st.sampled_from(["cir", "doa", "pl"])
)
def test_any_bytes_in_a_companion_give_a_message(fresh, content, kind):
    folder = fresh()
    write_triple(folder, LINKS)
    write(folder, kind, content or "\n")
    with pytest.raises(InputError, match=rf"hall\.{kind}\."):
        read(folder)

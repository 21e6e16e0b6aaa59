import pytest

from pipeline_lib.errors import InputError
from pipeline_lib.formats.insite.discovery import export_files
from pipeline_lib.formats.parquet import table_metadata
from pipeline_lib.labelling import label_rays
from pipeline_lib.radio.settings import Radio
from tests.insite.exports import (
    loss_text,
    paths_text,
    positions,
    read,
    receivers,
    rows_of,
    rx_m,
    triple_text,
    write,
    write_database,
    write_triple,
)

LINKS, OTHER_RUN = receivers(3, 0, 1), receivers(3, 0, 1, seed=1)


def test_several_transmitters_come_in_order_and_links_between_them_are_marked(tmp_path):
    pairs = [(1, 1, 3), (1, 1, 10), (3, 1, 10), (3, 2, 10), (3, 1000, 10)]
    expected = []
    for seed, (tx_set, tx, rx_set) in enumerate(pairs):
        links = receivers(1, 0, seed=seed)
        write(tmp_path, "paths", paths_text(links), f"t{tx:03d}_{tx_set:02d}.r{rx_set:03d}")
        expected += rows_of(links, pair=(tx_set, tx, rx_set))
    table = read(tmp_path)
    assert table.rays.to_pylist() == expected
    assert table.links["between_stations"].to_pylist() == [True] * 2 + [False] * 8
    assert all(read(tmp_path / "hall.paths.t001_01.r003.p2m").links["between_stations"].to_pylist())


@pytest.mark.parametrize("folder", ["run{:05d}/study", "run{}", "Frame_{}/x3d/out", "{:04d}"])
def test_a_folder_per_frame_is_joined_by_number_not_by_order(tmp_path, folder):
    for frame in (2, 10, 7):
        write(tmp_path / folder.format(frame), "paths", paths_text(receivers(2, seed=frame)))
    expected = [row for frame in (2, 7, 10) for row in rows_of(receivers(2, seed=frame), frame=frame + 1)]
    assert read(tmp_path, frame_offset=1).rays.to_pylist() == expected


def test_frames_may_differ_in_source_and_dialect(tmp_path):
    write(tmp_path / "run0", "paths", paths_text(LINKS, "legacy"))
    write(tmp_path / "run1", "paths", paths_text(LINKS))
    write_triple(tmp_path / "run2", LINKS)
    write_database(tmp_path / "run3", {(1, 1, 2): LINKS})
    unknown = [["phase_deg"], [], ["interactions"], []]
    expected = [row for frame in range(4) for row in rows_of(LINKS, *unknown[frame], frame=frame)]
    assert read(tmp_path).rays.to_pylist() == [pytest.approx(row) for row in expected]


def test_one_file_of_a_series_keeps_its_frame(tmp_path):
    file = write(tmp_path / "run00042" / "study", "paths", paths_text(LINKS))
    assert read(file).rays.to_pylist() == read(file.parent).rays.to_pylist() == rows_of(LINKS, frame=42)


def test_the_project_beside_the_frame_folders_is_left_out_with_a_warning(tmp_path, caplog):
    write(tmp_path / "base", "paths", paths_text(OTHER_RUN))
    write(tmp_path / "run00000", "paths", paths_text(LINKS))
    assert read(tmp_path).rays.to_pylist() == rows_of(LINKS)
    assert "base: left out" in caplog.text


def test_the_points_of_a_route_are_its_frames(tmp_path):
    write(tmp_path / "run7", "paths", paths_text(LINKS))
    table = read(tmp_path, points_are_frames=True, frame_offset=-1)
    assert table.links["frame"].to_pylist() == [0, 1, 2]
    assert table.rays["frame"].to_pylist() == [0, 0, 0, 2]


def test_hidden_files_other_outputs_and_loops_of_links_are_passed_over(tmp_path):
    file = write(tmp_path, "paths", paths_text(LINKS))
    write(tmp_path / ".backup", "paths", "junk")
    write(tmp_path, "spread", "junk")
    (tmp_path / f"._{file.name}").write_bytes(b"\0\5\26\7")
    (tmp_path / "hall.inputpower.t01.p2m").write_text("0 0.001\n")
    (tmp_path / "again").symlink_to(tmp_path)
    assert read(tmp_path).rays.to_pylist() == rows_of(LINKS)
    assert export_files(tmp_path) == [file]


@pytest.mark.parametrize(
    ("name", "dialect", "pair"),
    [
        ("HALL.PATHS.T002_04.R006.P2M", "3.3", (4, 2, 6)),
        ("hall v1.2.paths.t002_04.r006 (copy).p2m", "3.3", (4, 2, 6)),
        ("my rays.p2m", "3.3", (5, 3, 9)),
        ("my rays.p2m", "legacy", (1, 1, 2)),
    ],
)
def test_the_pair_comes_from_the_name_or_else_the_header(tmp_path, name, dialect, pair):
    (tmp_path / name).write_text(paths_text(LINKS, dialect))
    for path in (tmp_path, tmp_path / name):
        assert read(path).links.to_pylist()[0].items() >= {
            *zip(("tx_set", "tx", "rx_set"), pair, strict=True)
        }


@pytest.mark.parametrize("dialect", ["legacy", "3.2"])
def test_a_missing_phase_comes_from_the_cir_file(tmp_path, dialect):
    file = write(tmp_path, "paths", paths_text(LINKS, dialect))
    write(tmp_path, "cir", triple_text(LINKS, "cir"))
    assert read(file).rays.to_pylist() == read(tmp_path).rays.to_pylist() == rows_of(LINKS)


def test_a_missing_phase_comes_from_a_database_that_holds_more_paths(tmp_path):
    every_path = receivers(40, 0, 30)
    every_path[0][1]["power_dbm"] = every_path[0][0]["power_dbm"]  # which the database orders the other way
    listed = [paths[:25] for paths in every_path]
    file = write(tmp_path, "paths", paths_text(listed, "3.2"))
    write_database(tmp_path, {(1, 1, 2): every_path})
    for path in (file, tmp_path):
        assert read(path).rays.to_pylist() == [pytest.approx(row) for row in rows_of(listed)]


@pytest.mark.parametrize("stale", [None, "cir", "database"])
def test_without_a_phase_of_the_same_run_the_labels_say_so(tmp_path, caplog, stale):
    write(tmp_path, "paths", paths_text(LINKS, "3.2"))
    if stale == "cir":
        write(tmp_path, "cir", triple_text(OTHER_RUN, "cir"))
    elif stale == "database":
        write_database(tmp_path, {(1, 1, 2): OTHER_RUN})
    table = read(tmp_path)
    assert table.rays.to_pylist() == rows_of(LINKS, "phase_deg")
    assert ("from another run" in caplog.text) == bool(stale)
    labels = label_rays(table, Radio())
    assert labels["method"].to_pylist() == ["power_sum", None, "power_sum"]
    assert table_metadata(labels)["method"] == "power_sum"


@pytest.mark.parametrize("kind", ["pl", "pg", "power"])
def test_a_table_places_the_receivers_that_no_path_reaches(tmp_path, kind):
    write(tmp_path, "paths", paths_text(LINKS))
    write(tmp_path, kind, loss_text(3))
    assert positions(read(tmp_path), "rx") == [*map(rx_m, (1, 2, 3))]


def test_a_table_of_another_run_places_nothing(tmp_path, caplog):
    write(tmp_path, "paths", paths_text(LINKS))
    write(tmp_path, "pl", loss_text(3).replace("2.25", "9"))
    assert positions(read(tmp_path), "rx")[1] == (None,) * 3
    assert "from another run" in caplog.text


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("hall.paths.t001_01.r002.bin.p2m", b"\0\1\2", "is a binary p2m file"),
        ("hall.paths.t001_01.r002.p2m", b"\0\1\2", "is not plain text"),
        ("hall.paths.t001_01.r002.p2m", paths_text(LINKS).encode("utf-16"), "is not plain text"),
        ("hall.pl.t001_01.r002.p2m", loss_text(3).encode(), "is a path-loss or power table"),
        ("hall.paths.t001_01.r002.p2m", loss_text(3).encode(), "is a path-loss, power or MIMO table"),
        ("renamed.p2m", loss_text(3).encode(), "is a path-loss, power or MIMO table"),
        ("renamed.p2m", triple_text(LINKS, "cir").encode(), "fits no line of a paths file"),
        ("hall.doa.t001_01.r002.p2m", triple_text(LINKS, "doa").encode(), "has no .cir or .dod file"),
        ("cir.txSet001.txPt001.rxSet002.rxPt001.txEl001.rxEl001.csv", b"#\n", "MIMO output"),
        ("hall.study.sqlite", b"no database", "is not an sqlite database"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_wrong_file_is_refused_by_name_and_cause_alone_or_in_a_folder(tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    for path in (tmp_path / name, tmp_path):
        with pytest.raises(InputError, match=f"{name}.*{cause}"):
            read(path)


def test_a_binary_file_among_text_files_is_not_skipped(tmp_path):
    write(tmp_path, "paths", paths_text(LINKS))
    write(tmp_path, "paths", b"\0", "t001_03.r002.bin")
    with pytest.raises(InputError, match=r"t001_03\.r002\.bin\.p2m: is a binary"):
        read(tmp_path)


def test_a_triple_of_two_runs_is_refused(tmp_path):
    write_triple(tmp_path, LINKS)
    write(tmp_path, "dod", triple_text(OTHER_RUN, "dod"))
    with pytest.raises(InputError, match=r"hall\.dod.* lists other paths than .*hall\.cir"):
        read(tmp_path)


def test_two_studies_of_the_same_links_are_refused(tmp_path):
    write(tmp_path / "coarse", "paths", paths_text(LINKS))
    write(tmp_path / "fine", "paths", paths_text(OTHER_RUN))
    with pytest.raises(InputError, match=r"fine.* covers the same frame and links as .*coarse"):
        read(tmp_path)


@pytest.mark.parametrize(("name", "cause"), [("", "holds no Wireless InSite rays"), ("gone", "no such file")])
def test_nothing_to_read_is_an_error(tmp_path, name, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path / name)

from unittest import mock

import pytest
from pyarrow import parquet

from pipeline_lib.cli import main
from pipeline_lib.errors import InputError
from pipeline_lib.formats.insite import pieces
from pipeline_lib.formats.ray_table import concatenate, in_larger_batches, read_ray_table, write_ray_table
from tests.insite.exports import paths_text, read, receivers, write

LINKS = receivers(3, 0, 30)


@pytest.fixture
def export(tmp_path):
    return write(tmp_path / "study", "paths", paths_text(LINKS, "3.2"))


def rays(*words):
    return main(["rays", *map(str, words)])


def test_parquet_keeps_rays_outages_and_positions(export, tmp_path):
    assert rays(export, "-o", tmp_path / "rays.parquet") == 0
    stored, original = read_ray_table(tmp_path / "rays.parquet"), read(export)
    assert stored.rays.equals(original.rays) and stored.links.equals(original.links)


def test_printed_csv_keeps_every_digit_and_is_read_back_in_any_order(export, tmp_path, capsys):
    assert rays(export) == 0
    header, *lines = capsys.readouterr().out.splitlines(True)
    (tmp_path / "rays.csv").write_text("".join([header, *reversed(lines)]))
    stored = read_ray_table(tmp_path / "rays.csv")
    assert stored.rays.equals(read(export).rays)
    assert stored.links["paths"].to_pylist() == [3, 30]


@pytest.mark.parametrize(
    "edit",
    [
        lambda text: "\ufeff" + text.replace(",", ";").replace("\n", "\r\n") + ";" * 13 + "\r\n",
        lambda text: text.replace(",", "\t") + "  \n",
        lambda text: text.replace("frame,tx_set", '"Frame", TX_SET '),
    ],
)
def test_a_csv_table_may_have_been_through_a_spreadsheet(export, tmp_path, edit):
    file = tmp_path / "rays.csv"
    rays(export, "-o", file)
    file.write_bytes(edit(file.read_text()).encode())
    assert read_ray_table(file).rays.equals(read(export).rays)


def test_a_parquet_file_of_another_program_is_a_ray_table_too(export, tmp_path):
    parquet.write_table(read(export).rays, tmp_path / "mine.parquet")
    assert read_ray_table(tmp_path / "mine.parquet").rays.equals(read(export).rays)


@pytest.mark.parametrize("command", ["rays", "label"])
@pytest.mark.parametrize("output", [[], ["-o", "out/x.csv"], ["-o", "out/x.parquet"]])
def test_a_late_error_leaves_no_output(tmp_path, monkeypatch, capsys, command, output):
    monkeypatch.chdir(tmp_path)
    write(tmp_path / "series" / "run0", "paths", paths_text(LINKS))
    write(tmp_path / "series" / "run1", "paths", paths_text(LINKS)[:-5])
    with mock.patch.object(pieces, "BATCH_BYTES", 1000):
        assert main([command, "series", *output]) == 1
    printed = capsys.readouterr()
    assert "run1" in printed.err and "cut off" in printed.err and not printed.out
    assert not list(tmp_path.glob("out/*"))


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (lambda text: text.replace(",", ";").replace(".", ","), "invalid value '-?[0-9]+,"),
        (lambda text: "Hall B\n" + text, "is not a ray table.*with the header first"),
        (lambda text: text.replace("delay_s", "delay_ns"), "has no columns named `delay_s`"),
        (lambda text: text + text.splitlines(True)[1], "two rows for .* rx 1, path 1"),
        (lambda text: text + "0,1,1,2,9,1,,,1e-7,0,0,0,0,Tx-Rx\n", "row 34 has a missing .* `power_dbm`"),
        (lambda text: text + "0,1,1,2,9", "is not a ray table"),
    ],
)
def test_a_wrong_csv_table_is_refused(export, tmp_path, edit, cause):
    file = tmp_path / "rays.csv"
    rays(export, "-o", file)
    file.write_text(edit(file.read_text()))
    with pytest.raises(InputError, match=cause):
        read_ray_table(file)


def test_a_parquet_table_that_is_cut_off_or_has_the_wrong_links_is_refused(export, tmp_path):
    file, other = tmp_path / "rays.parquet", tmp_path / "other.parquet"
    write_ray_table([read(export)], file)
    write_ray_table([read(write(tmp_path, "paths", paths_text(LINKS[::-1])))], other)
    other.replace(file)
    with pytest.raises(InputError, match="does not match"):
        read_ray_table(file)
    file.write_bytes(file.read_bytes()[:-1])
    with pytest.raises(InputError, match="cut off"):
        read_ray_table(file)


def test_larger_batches_hold_the_same_links(export):
    small = [read(export)] * 5
    large = list(in_larger_batches(small, 60))
    assert [len(batch.rays) for batch in large] == [66, 66, 33]
    assert concatenate(large).links.equals(concatenate(small).links)

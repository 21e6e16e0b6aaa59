import sqlite3
from contextlib import closing
from unittest import mock

import numpy as np
import pytest

from pipeline_lib.errors import InputError
from pipeline_lib.formats.insite import database
from tests.insite.exports import TX_M, positions, read, receivers, rows_of, rx_m, write_database

LINKS = receivers(0, 30, 0, 1, 0)


def test_a_database_gives_every_pair_but_the_helper_set(tmp_path):
    pairs = {
        (tx_set, tx, rx_set): receivers(*counts, seed=tx_set + tx)
        for tx_set, tx in [(1, 1), (3, 1), (3, 2)]
        for rx_set, counts in [(1, [1]), (4, [0, 30, 0, 1, 0])]
    }
    file = write_database(tmp_path, pairs | {(1, 1, 1004): receivers(2)})
    with mock.patch.object(database, "RECEIVERS_PER_QUERY", 2):
        table = read(tmp_path)
    expected = [row for pair, links in pairs.items() for row in rows_of(links, pair=pair)]
    assert table.rays.to_pylist() == [pytest.approx(row) for row in expected]
    assert table.links["paths"].to_pylist() == [1, 0, 30, 0, 1, 0] * 3
    assert table.links["between_stations"].to_pylist() == [True, *[False] * 5] * 3
    assert positions(table, "rx") == [*map(rx_m, (1, 1, 2, 3, 4, 5))] * 3
    assert set(positions(table, "tx")) == {TX_M}
    assert list(tmp_path.iterdir()) == [file]


def test_a_database_is_known_by_its_content(tmp_path):
    renamed = write_database(tmp_path, {(1, 1, 2): LINKS}).rename(tmp_path / "copy #1?.db")
    assert len(read(renamed).rays) == 31


def test_a_database_cut_off_at_any_byte_is_refused_as_such(tmp_path):
    file = write_database(tmp_path, {(1, 1, 2): receivers(2)})
    with file.open("rb+") as opened:
        for size in reversed(range(file.stat().st_size)):
            opened.truncate(size)
            with pytest.raises(InputError, match=r"hall\.study\.sqlite: is cut off"):
                read(file)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ("DROP TABLE path_utd", "has no table path_utd"),
        ("ALTER TABLE path_utd DROP COLUMN cmp_volt_r", "damaged or unknown"),
        ("INSERT INTO path_utd SELECT * FROM path_utd", "several results per path"),
        ("DELETE FROM path_utd WHERE path_id = 3", "missing or impossible"),
        ("UPDATE path_utd SET received_power = -1", "impossible power_dbm"),
        ("UPDATE path_utd SET time_of_arrival = NULL", "missing or impossible delay_s"),
        ("UPDATE path_utd SET arrival_phi = 'north'", "damaged or unknown"),
    ],
)
def test_a_database_that_cannot_be_trusted_is_refused(tmp_path, change, cause):
    file = write_database(tmp_path, {(1, 1, 2): LINKS})
    with closing(sqlite3.connect(file)) as connection, connection:
        connection.execute(change)
    with pytest.raises(InputError, match=cause):
        read(file)


def test_a_database_that_insite_is_still_writing_is_refused(tmp_path):
    file = write_database(tmp_path, {(1, 1, 2): LINKS})
    file.with_suffix(".sqlite-wal").write_bytes(b"pending")
    with pytest.raises(InputError, match="unsaved changes"):
        read(file)


def test_damaged_bytes_give_a_message_or_a_consistent_table(tmp_path):
    file, rng = write_database(tmp_path, {(1, 1, 2): receivers(0, 6, 1)}), np.random.default_rng(0)
    whole, refused = np.fromfile(file, np.uint8), 0
    for place in rng.choice(np.flatnonzero(whole), 500):
        damaged = whole.copy()
        damaged[place] = rng.integers(256)
        with file.open("rb+") as opened:
            opened.write(damaged)
        try:
            table = read(file)
        except InputError as error:
            assert file.name in str(error)
            refused += 1
        else:
            assert sum(table.links["paths"].to_pylist()) == len(table.rays)
    assert refused > 50

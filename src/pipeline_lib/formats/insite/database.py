"""The sqlite database of InSite's X3D model."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np
import pyarrow as pa

from pipeline_lib.errors import InputError
from pipeline_lib.formats.insite.listing import Listing, lengths
from pipeline_lib.formats.insite.names import Pair
from pipeline_lib.formats.insite.pieces import EXPORT_AGAIN, cut_off
from pipeline_lib.formats.ray_table import within_limits

SIGNATURE, HEADER_BYTES = b"SQLite format 3\0", 100
TABLES = ("tx", "rx", "channel", "path", "path_utd", "interaction")
HELPER_SET_OFFSET = 1000  # X3D adds a coarse copy of receiver set n, numbered 1000 + n, for its own use
RECEIVERS_PER_QUERY = 512
NO_SIGNAL_W = 1e-28  # InSite's -250 dBm
QUERIED = ("delay_s", "aod_zenith_deg", "aod_azimuth_deg", "aoa_zenith_deg", "aoa_azimuth_deg")

# The phase comes from the voltage, since X3D 3.2 leaves cir_phs unset on diffuse paths.
PATHS_QUERY = """
SELECT channel.rx_id, path.path_id, received_power, cmp_volt_r, cmp_volt_i,
       time_of_arrival, departure_theta, departure_phi, arrival_theta, arrival_phi,
       'Tx-' || coalesce((SELECT group_concat(code || '-', '') FROM (
           SELECT CASE interaction_type_id
               WHEN 2 THEN 'R' WHEN 3 THEN 'D' WHEN 4 THEN 'T' WHEN 5 THEN 'D'
               WHEN 6 THEN 'F' WHEN 7 THEN 'X' WHEN 30 THEN 'DS' ELSE 'O' END AS code
           FROM interaction WHERE interaction.path_id = path.path_id ORDER BY interaction_id)), '') || 'Rx'
FROM channel CROSS JOIN rx USING (rx_id)
CROSS JOIN path USING (channel_id) LEFT JOIN path_utd USING (path_id)
WHERE tx_id = ? AND rx_set_id = ? AND channel.rx_id BETWEEN ? AND ?
ORDER BY channel.rx_id, received_power DESC, path.path_id
"""


class Database:
    def __init__(self, path: str, connection: sqlite3.Connection) -> None:
        self._path, self._query = path, connection.execute
        tables = {name for (name,) in self._query("SELECT name FROM sqlite_master WHERE type = 'table'")}
        if missing := [table for table in TABLES if table not in tables]:
            cause = f"is not an X3D database: it has no table {missing[0]}"
            raise InputError(path, cause, "Give the .sqlite file in InSite's study area")
        self._transmitters: dict[int, list[tuple]] = {}
        for tx_set, *row in self._query("SELECT tx_set_id, tx_id, x, y, z FROM tx ORDER BY 1, 2"):
            self._transmitters.setdefault(int(tx_set), []).append(tuple(row))
        sets = [int(rx_set) for (rx_set,) in self._query("SELECT DISTINCT rx_set_id FROM rx ORDER BY 1")]
        self.pairs = [
            Pair(tx_set, tx, rx_set)
            for tx_set, points in self._transmitters.items()
            for tx in range(1, len(points) + 1)
            for rx_set in sets
            if rx_set - HELPER_SET_OFFSET not in sets
        ]

    def check_integrity(self) -> None:
        """Reads the whole file. A damaged index would otherwise hide paths."""
        if self._query("PRAGMA integrity_check(1)").fetchone() != ("ok",):
            raise InputError(self._path, "is a damaged database", EXPORT_AGAIN)

    def read(self, source: int, pair: Pair, first_rx: int = 1, count: int = -1) -> Iterator[Listing]:
        """`count` of a pair's receivers, or all of them, from number `first_rx` on."""
        tx_id, *tx_m = self._transmitters[pair.tx_set][pair.tx - 1]
        query = "SELECT rx_id, x, y, z FROM rx WHERE rx_set_id = ? ORDER BY rx_id LIMIT ? OFFSET ?"
        cursor = self._query(query, (pair.rx_set, count, first_rx - 1))
        while receivers := cursor.fetchmany(RECEIVERS_PER_QUERY):
            rows = self._query(
                PATHS_QUERY, (tx_id, pair.rx_set, receivers[0][0], receivers[-1][0])
            ).fetchall()
            numbers, points = np.array([row[:-1] for row in rows], float), np.array(receivers, float)
            rx_id, path_id, *columns = numbers.reshape(-1, 5 + len(QUERIED)).T
            if len(set(path_id.tolist())) < len(path_id):
                cause = "holds several results per path, for MIMO elements or varied materials"
                raise InputError(self._path, cause, "Trace with single antennas and one set of materials")
            yield Listing(
                source=np.full(len(points), source),
                rx=first_rx + np.arange(len(points)),
                paths=lengths(rx_id.searchsorted(points[:, 0]), len(rx_id)),
                tx_m=np.tile(np.array(tx_m, float), (len(points), 1)),
                rx_m=points[:, 1:],
                values=self._values(*columns),
                interactions=pa.array([row[-1] for row in rows], pa.string()),
            )
            first_rx += len(points)

    def _values(
        self, power_w: np.ndarray, real: np.ndarray, imaginary: np.ndarray, *queried: np.ndarray
    ) -> dict[str, np.ndarray]:
        with np.errstate(invalid="ignore"):  # a negative power becomes NaN, and is refused below
            power_dbm = 10 * np.log10(np.where(power_w == 0, NO_SIGNAL_W, power_w)) + 30
        values = {"power_dbm": power_dbm, "phase_deg": np.degrees(np.arctan2(imaginary, real))}
        values |= zip(QUERIED, queried, strict=True)
        for name in values:
            if not within_limits(name, values[name]).all():
                raise InputError(self._path, f"has a path with a missing or impossible {name}", EXPORT_AGAIN)
        return values


@contextmanager
def open_database(path: str) -> Iterator[Database]:
    """Immutable, so that sqlite writes nothing beside the user's data."""
    _require_whole(path)
    try:
        with closing(
            sqlite3.connect(f"{Path(path).absolute().as_uri()}?immutable=1", uri=True)
        ) as connection:
            yield Database(path, connection)
    except (sqlite3.Error, ValueError, TypeError, OverflowError) as error:  # a cell may hold any type
        raise InputError(path, f"is a damaged or unknown database ({error})", EXPORT_AGAIN) from error


def _require_whole(path: str) -> None:
    with Path(path).open("rb") as file:
        header, size = file.read(HEADER_BYTES), Path(path).stat().st_size
    if not SIGNATURE.startswith(header[: len(SIGNATURE)]):
        raise InputError(path, "is not an sqlite database", EXPORT_AGAIN)
    if size < HEADER_BYTES:
        raise cut_off(path, "in its header")
    page_bytes, pages = int.from_bytes(header[16:18]), int.from_bytes(header[28:32])
    whole_bytes = pages * (65536 if page_bytes == 1 else page_bytes)  # 1 is how sqlite writes 65,536
    if size < whole_bytes:
        raise cut_off(path, f"after {size} of its {whole_bytes} bytes")
    log = Path(f"{path}-wal")
    if log.exists() and log.stat().st_size:
        raise InputError(path, f"has unsaved changes in {log.name}", "Let InSite finish, and close it")

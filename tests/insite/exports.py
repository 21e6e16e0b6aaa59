"""InSite's files, written from their description and sharing no code with the library.

A receiver is a list of paths, strongest first, and a path a dict of the ray table's columns.
"""

import cmath
import math
import sqlite3
from contextlib import closing

import numpy as np

from pipeline_lib.formats.insite.study import read_export
from pipeline_lib.formats.ray_table import concatenate

DIALECTS = ("legacy", "3.2", "3.3")
TX_M = (6.0, -30.5, 8.0)
ROW = (
    "power_dbm",
    "phase_deg",
    "delay_s",
    "aoa_zenith_deg",
    "aoa_azimuth_deg",
    "aod_zenith_deg",
    "aod_azimuth_deg",
)
TRIPLE = {
    "cir": ("phase_deg", "delay_s", "power_dbm"),
    "doa": ("aoa_azimuth_deg", "aoa_zenith_deg", "power_dbm"),
    "dod": ("aod_azimuth_deg", "aod_zenith_deg", "power_dbm"),
}
INTERACTION_IDS = {"R": 2, "D": 3, "T": 4, "F": 6, "X": 7, "DS": 30}


def receivers(*counts, seed=0):
    """Values have five digits, which every dialect keeps."""
    rng = np.random.default_rng(seed)

    def path(power_dbm):
        values = power_dbm, *rng.uniform((-180, 1e-8, 0, -180, 0, -180), (180, 9e-7, 180, 180, 180, 180))
        chain = "-".join(["Tx", *rng.choice(list(INTERACTION_IDS), rng.integers(0, 4)), "Rx"])
        return {name: float(f"{value:.5g}") for name, value in zip(ROW, values, strict=True)} | {
            "interactions": chain
        }

    return [[path(power_dbm) for power_dbm in -np.sort(rng.uniform(60, 160, count))] for count in counts]


def rx_m(rx):
    return 1.5 * rx, 2.25, 1.0


def paths_text(links, dialect="3.3"):
    header = {
        "legacy": "# Receiver Set: carts   \n",
        "3.2": "#\ta line of the legend\n" * 18,
        "3.3": "# <Transmitter Set: Tx: 5 mast - Point 3> \n# <Receiver Set: Rx: 9 carts > \n"
        + "# a 2\n" * 19,
    }[dialect]
    columns = [name for name in ROW if name != "phase_deg" or dialect == "3.3"]
    rows = [[len(links)]]
    for rx, paths in enumerate(links, start=1):
        rows += [[rx, len(paths)]] + [[-70.5, 2e-7, 3e-8]] * bool(paths)
        for number, path in enumerate(paths, start=1):
            interactions = path["interactions"].count("-") - 1
            rows += [[number, interactions, *(path[name] for name in columns)], [path["interactions"] + " "]]
            rows += [TX_M, *[(4.0, 5.0, 6.0)] * interactions, rx_m(rx)]
    return header + "".join(_line(row, padded=dialect == "legacy") for row in rows)


def triple_text(links, kind):
    rows = []
    for rx, paths in enumerate(links, start=1):
        rows.append([rx, len(paths)])
        rows += [[n, *(path[name] for name in TRIPLE[kind])] for n, path in enumerate(paths, start=1)]
    return f"# {kind}\n {len(links)}\n" + "".join(map(_line, rows))


def loss_text(count):
    return "# x y z range loss\n" + "".join(_line([rx, *rx_m(rx), 31.0, 250]) for rx in range(1, count + 1))


def write(folder, kind, text, tag="t001_01.r002"):
    folder.mkdir(parents=True, exist_ok=True)
    file = folder / f"hall.{kind}.{tag}.p2m"
    file.unlink(missing_ok=True)  # overwriting would wait for the disk
    file.write_bytes(text.encode() if isinstance(text, str) else text)
    return file


def write_triple(folder, links):
    return [write(folder, kind, triple_text(links, kind)) for kind in TRIPLE]


def write_database(folder, pairs):
    """`pairs` maps (tx_set, tx, rx_set) to receivers. Ids do not follow sets, and paths lie weakest first."""
    folder.mkdir(parents=True, exist_ok=True)
    file, transmitters, sets = folder / "hall.study.sqlite", {}, {}
    with closing(sqlite3.connect(file)) as database, database:
        database.executescript("""
            PRAGMA page_size = 512; PRAGMA synchronous = OFF;
            CREATE TABLE tx (tx_id INTEGER PRIMARY KEY, tx_set_id, x, y, z);
            CREATE TABLE rx (rx_id INTEGER PRIMARY KEY, rx_set_id, x, y, z);
            CREATE TABLE channel (channel_id INTEGER PRIMARY KEY, tx_id INTEGER, rx_id INTEGER);
            CREATE TABLE path (path_id INTEGER PRIMARY KEY, channel_id INTEGER);
            CREATE INDEX by_channel ON path (channel_id);
            CREATE TABLE path_utd (path_id INTEGER, received_power, cmp_volt_r, cmp_volt_i, time_of_arrival,
                arrival_theta, arrival_phi, departure_theta, departure_phi);
            CREATE TABLE interaction (interaction_id INTEGER PRIMARY KEY, path_id, interaction_type_id);
        """)

        def insert(table, *values):
            return database.execute(
                f"INSERT INTO {table} VALUES ({','.join('?' * len(values))})", values
            ).lastrowid

        for (tx_set, tx, rx_set), links in sorted(pairs.items(), key=lambda item: -item[0][0]):
            if (tx_set, tx) not in transmitters:
                transmitters[tx_set, tx] = insert("tx", None, tx_set, *TX_M)
            if rx_set not in sets:
                sets[rx_set] = [insert("rx", None, rx_set, *rx_m(rx)) for rx in range(1, len(links) + 1)]
            for rx_id, paths in zip(sets[rx_set], links, strict=True):
                channel = paths and insert("channel", None, transmitters[tx_set, tx], rx_id)
                for path in reversed(paths):
                    path_id, power_w = insert("path", None, channel), 10 ** (path["power_dbm"] / 10 - 3)
                    volts = cmath.rect(12 * math.sqrt(power_w), math.radians(path["phase_deg"]))
                    insert(
                        "path_utd",
                        path_id,
                        power_w,
                        volts.real,
                        volts.imag,
                        *(path[name] for name in ROW[2:]),
                    )
                    for code in path["interactions"].split("-")[1:-1]:
                        insert("interaction", None, path_id, INTERACTION_IDS[code])
    return file


def read(path, **options):
    return concatenate(read_export(path, **options))


def rows_of(links, *unknown, frame=0, pair=(1, 1, 2)):
    """The ray table that `links` should give, with the `unknown` columns empty."""
    key = {"frame": frame} | dict(zip(("tx_set", "tx", "rx_set"), pair, strict=True))
    return [
        key | {"rx": rx, "path": number} | path | dict.fromkeys(unknown)
        for rx, paths in enumerate(links, start=1)
        for number, path in enumerate(paths, start=1)
    ]


def positions(table, end):
    return list(zip(*(table.links[f"{end}_{axis}_m"].to_pylist() for axis in "xyz"), strict=True))


def _line(values, padded=False):
    def field(value):
        if not padded or isinstance(value, str):
            return str(value)
        return f"{value:6d}" if isinstance(value, int) else f"{value:15.5E}"

    return " ".join(map(field, values)) + "\n"

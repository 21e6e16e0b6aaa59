"""Ray tables made by hand. A link is a list of paths, and a path a dict of its columns."""

import pyarrow as pa

from pipeline_lib.formats.ray_table import LINK_SCHEMA, RAY_SCHEMA, RayTable


def path(power_dbm=-80.0, phase_deg=0.0, delay_s=1e-7, departure=(60.0, 20.0), arrival=(110.0, -70.0)):
    names = ("aod_zenith_deg", "aod_azimuth_deg", "aoa_zenith_deg", "aoa_azimuth_deg")
    angles = dict(zip(names, (*departure, *arrival), strict=True))
    return {"power_dbm": power_dbm, "phase_deg": phase_deg, "delay_s": delay_s, **angles}


def random_link(rng, paths, spread_s=2e-7):
    return [
        path(
            rng.uniform(-100, -75),
            rng.uniform(-180, 180),
            2e-6 + rng.uniform(0, spread_s),
            *rng.uniform((0, -180), (180, 180), (2, 2)),
        )
        for _ in range(paths)
    ]


def ray_table(links):
    keys = [{"frame": 0, "tx_set": 1, "tx": 1, "rx_set": 2, "rx": rx} for rx in range(1, len(links) + 1)]
    pairs = list(zip(keys, links, strict=True))
    rays = [key | {"path": n} | row for key, link in pairs for n, row in enumerate(link, start=1)]
    rows = [key | {"paths": len(link), "between_stations": False} for key, link in pairs]
    return RayTable(pa.Table.from_pylist(rays, RAY_SCHEMA), pa.Table.from_pylist(rows, LINK_SCHEMA))

"""The positions table: where the user's antenna is in each frame."""

from collections.abc import Mapping
from math import degrees, tau
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from pipeline_lib.formats.csv_table import Column, CsvTable, read_csv_table
from pipeline_lib.formats.reporting import Report, refuse
from pipeline_lib.formats.site_description import Origin, PositionOptions
from pipeline_lib.formats.track_table import Track

AXIS_FORMS = (
    "{}",
    "pos{}",
    "{}pos",
    "position{}",
    "{}position",
    "loc{}",
    "location{}",
    "rx{}",
    "ue{}",
    "user{}",
)
X_NAMES, Y_NAMES, Z_NAMES = (
    [*(form.format(axis) for form in AXIS_FORMS), *others]
    for axis, others in {"x": ("east", "easting"), "y": ("north", "northing"), "z": ("up", "height")}.items()
)
LATITUDE_NAMES, LONGITUDE_NAMES = ("lat", "latitude"), ("lon", "lng", "long", "longitude")
ALTITUDE_NAMES = ("alt", "altitude")
HEADING_NAMES = ("heading", "headingangle", "yaw", "yawangle")
METRES = dict.fromkeys(("", "m", "meters", "metres"), 1.0) | {
    "cm": 0.01,
    "mm": 0.001,
    "km": 1e3,
    "ft": 0.3048,
}
DEGREES = dict.fromkeys(("", "deg", "degrees"), 1.0) | dict.fromkeys(("rad", "radians"), degrees(1))
MAX_RANGE_M = 50_000.0  # from the origin; further off, latitude and longitude are swapped or a fix was lost


def read_positions(path: Path, options: PositionOptions, report: Report = refuse) -> Track:
    table = read_csv_table(path)
    frames = table.frames()
    order = table.distinct_rows(frames[:, None], "frame", report)
    x, y = table.column(X_NAMES), table.column(Y_NAMES)
    if x and y:
        position_m = np.column_stack([scaled(table, x, METRES), scaled(table, y, METRES), _z(table, options)])
    else:
        position_m = _from_gps(table, options)
    on_a_map = not (x and y) or x.name.startswith("east")  # where a heading is often a compass bearing
    heading_deg = _heading(table, options.heading_from or (None if on_a_map else "x"))
    heading_deg = None if heading_deg is None else heading_deg[order]
    return Track(np.zeros_like(order), frames[order], position_m[order], heading_deg)


def east_north_m(fixes_deg: NDArray[np.float64], origin: Origin) -> NDArray[np.float64]:
    """Metres east and north of `origin`, shape (rows, 2), from rows of latitude and longitude."""
    from pymap3d import geodetic2enu  # slow to import, and few sites need it

    altitude_m = origin.altitude_m or 0.0
    centre = origin.latitude_deg, origin.longitude_deg, altitude_m
    east_m, north_m, up_m = geodetic2enu(fixes_deg[:, 0], fixes_deg[:, 1], altitude_m, *centre)
    on_site = np.linalg.norm([east_m, north_m, up_m], axis=0) <= MAX_RANGE_M
    return np.where(on_site[:, None], np.column_stack([east_m, north_m]), np.nan)


def _from_gps(table: CsvTable, options: PositionOptions) -> NDArray[np.float64]:
    latitude, longitude = table.column(LATITUDE_NAMES), table.column(LONGITUDE_NAMES)
    if not (latitude and longitude):
        found = ", ".join(column.header for column in table.columns)
        raise table.error(
            f"has no x and y among {found:.200}", "Name them x and y, or latitude and longitude"
        )
    if options.origin is None:
        raise table.error("holds latitude and longitude", "Set `positions.origin` to where x and y are zero")
    fixes_deg = np.column_stack([scaled(table, latitude, DEGREES), scaled(table, longitude, DEGREES)])
    level_m = east_north_m(fixes_deg, options.origin)
    if (far := np.isnan(level_m[:, 0])).any():
        cause = f"the position is over {MAX_RANGE_M / 1000:.0f} km from `positions.origin`"
        raise table.error(cause, "Check the signs and the order of latitude and longitude", far.argmax())
    altitude = table.column(ALTITUDE_NAMES)
    if altitude and options.origin.altitude_m is not None:
        return np.column_stack([level_m, scaled(table, altitude, METRES) - options.origin.altitude_m])
    if altitude and options.height_m is None and not table.column(Z_NAMES):
        remedy = "Set `positions.origin.altitude_m`, or `positions.height_m` to the antenna's height"
        raise table.error("has an altitude, but nothing says where z is zero", remedy)
    return np.column_stack([level_m, _z(table, options)])


def _z(table: CsvTable, options: PositionOptions) -> NDArray[np.float64]:
    if column := table.column(Z_NAMES):
        return scaled(table, column, METRES)
    if options.height_m is None:
        raise table.error("has no z column", "Set `positions.height_m` to the antenna's height")
    return np.full(len(table.frames()), options.height_m)


def _heading(table: CsvTable, measured_from: str | None) -> NDArray[np.float64] | None:
    column = table.column(HEADING_NAMES)
    if column is None or np.isnan(table.numbers([column], blanks=True)).all():
        return None
    if measured_from is None:
        cause = f"`{column.header}` may be a compass bearing or an angle from east"
        raise table.error(cause, "Set `positions.heading_from` to north or x")
    angle_deg = scaled(table, column, DEGREES)
    if not column.unit and 0 < np.abs(angle_deg).max() <= tau + 0.01:
        cause = f"`{column.header}` stays within 2 pi, so it may be in radians"
        raise table.error(cause, f"Name the column {column.name}_rad or {column.name}_deg")
    return 90 - angle_deg if measured_from == "north" else angle_deg


def scaled(table: CsvTable, column: Column, factors: Mapping[str, float]) -> NDArray[np.float64]:
    if column.unit not in factors:
        raise table.error(f"`{column.header}` has an unknown unit", f"Use {', '.join(filter(None, factors))}")
    return table.numbers([column])[:, 0] * factors[column.unit]

"""A track as a careless survey would declare it, to test how much predictors lean on its being exact."""

import warnings
import zlib
from pathlib import Path

import numpy as np
import pyarrow as pa
from scipy.spatial.transform import Rotation

from pipeline_lib.formats.parquet import read_table, table_metadata, with_metadata
from pipeline_lib.geometry.poses import rotation
from pipeline_lib.training.settings import Flaws


def declared_track(path: Path, flaws: Flaws) -> pa.Table:
    track = read_table(path, "track")
    facts = table_metadata(track)
    if flaws.position_noise_m:
        random = np.random.default_rng(zlib.crc32(track["x_m"].to_numpy().tobytes()))
        for axis in ("x_m", "y_m"):
            noisy_m = random.normal(track[axis].to_numpy(), flaws.position_noise_m)
            track = track.set_column(track.schema.get_field_index(axis), axis, [noisy_m])
    if flaws.array_rotation_deg:
        facts["stations"] = [_turned(station, flaws.array_rotation_deg) for station in facts["stations"]]
    return with_metadata(track, **facts)


def _turned(station: dict, angle_deg: float) -> dict:
    """The same way in every trajectory."""
    axis = np.random.default_rng(zlib.crc32(repr(station).encode())).standard_normal(3)
    error = Rotation.from_rotvec(angle_deg * axis / np.linalg.norm(axis), degrees=True)
    with warnings.catch_warnings(
        action="ignore"
    ):  # at a pitch of 90 degrees, any of the equal angles will do
        angles_deg = (error * Rotation.from_matrix(rotation(station["orientation_deg"]))).as_euler(
            "ZYX", True
        )
    return station | {"orientation_deg": angles_deg.tolist()}

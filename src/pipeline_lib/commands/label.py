"""`beamsight label`: Wireless InSite output or a ray table to the best beam pair of each link."""

import argparse
import logging
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pipeline_lib.commands.radio_option import add_config_option, chosen_radio
from pipeline_lib.errors import InputError
from pipeline_lib.formats.csv_output import write_csv
from pipeline_lib.formats.insite.study import read_export
from pipeline_lib.formats.label_table import concatenate_labels
from pipeline_lib.formats.parquet import table_metadata, write_table
from pipeline_lib.formats.ray_table import RayTable, in_larger_batches, links_path, read_ray_table
from pipeline_lib.geometry.poses import rotation
from pipeline_lib.labelling import label_rays

TABLE_SUFFIXES = (".csv", ".parquet")
RAYS_PER_BATCH = 200_000  # the search is fast only on many links with the same number of paths

log = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("path", type=Path, help="an InSite file or folder, or a .parquet or .csv ray table")
    add_config_option(parser)
    parser.add_argument("-o", "--output", type=Path, help="a .parquet or .csv file (default: print CSV)")
    parser.add_argument("--route", action="store_true", help="take each receiver point as a frame")
    for end, owner in (("tx", "base station"), ("rx", "user")):
        parser.add_argument(
            f"--{end}-orientation",
            type=float,
            nargs=3,
            default=(0.0, 0.0, 0.0),
            metavar=("YAW", "PITCH", "ROLL"),
            help=f"of the {owner}'s array, in degrees (default: in the x-y plane)",
        )


def run(arguments: argparse.Namespace) -> None:
    output: Path | None = arguments.output
    if output is not None:
        _check_output(output, arguments.path)
    radio = chosen_radio(arguments)
    orientations_deg = [arguments.tx_orientation, arguments.rx_orientation]
    if not np.isfinite(orientations_deg).all():
        raise InputError("orientation", "an angle is not finite", "Give yaw, pitch and roll in degrees")
    turns = rotation(orientations_deg)[:, None]
    batches = _read_rays(arguments.path, arguments.route)
    labels = concatenate_labels(
        [label_rays(rays, radio, *np.broadcast_to(turns, (2, len(rays.links), 3, 3))) for rays in batches]
    )
    if table_metadata(labels)["method"] != "coherent":
        log.warning(
            "Links whose paths have no phase are labelled by the sum of path powers (method power_sum)."
        )
    if output is not None and output.suffix.lower() == ".parquet":
        write_table(labels, output, "labels", radio=radio.model_dump(mode="json"))
    else:
        flat = pa.table({name: _as_cells(labels[name]) for name in labels.column_names})
        write_csv([flat], flat.schema, output)


def _check_output(output: Path, source: Path) -> None:
    if output.suffix.lower() not in TABLE_SUFFIXES:
        raise InputError(output, "is neither a .parquet nor a .csv file", "Give -o a name that ends in one")
    if source.is_file() and output.resolve() in (source.resolve(), links_path(source).resolve()):
        raise InputError(output, "is the input, which the labels would replace", "Give -o another name")


def _read_rays(path: Path, route: bool) -> Iterable[RayTable]:
    if path.is_dir() or path.suffix.lower() not in TABLE_SUFFIXES:
        return in_larger_batches(read_export(path, points_are_frames=route), RAYS_PER_BATCH)
    if route:
        raise InputError(
            path, "a ray table already has its frames", "Give --route to `beamsight rays` instead"
        )
    return [read_ray_table(path)]


def _as_cells(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Lists become their items with spaces between."""
    if not pa.types.is_list(column.type):
        return column
    return pc.call_function("binary_join", [column.cast(pa.list_(pa.string())), " "])

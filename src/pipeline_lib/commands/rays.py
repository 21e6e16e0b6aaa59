"""`beamsight rays`: Wireless InSite output to the ray table."""

import argparse
from pathlib import Path

from pipeline_lib.errors import InputError
from pipeline_lib.formats.csv_output import write_csv
from pipeline_lib.formats.insite.study import read_export
from pipeline_lib.formats.ray_table import RAY_SCHEMA, write_ray_table


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("path", type=Path, help="a paths, cir, doa, dod or sqlite file, or a folder of them")
    parser.add_argument("-o", "--output", type=Path, help="a .parquet or .csv file (default: print CSV)")
    parser.add_argument("--route", action="store_true", help="take each receiver point as a frame")


def run(arguments: argparse.Namespace) -> None:
    output: Path | None = arguments.output
    batches = read_export(arguments.path, points_are_frames=arguments.route)
    if output is None or output.suffix.lower() == ".csv":
        write_csv((batch.rays for batch in batches), RAY_SCHEMA, output)
    elif output.suffix.lower() == ".parquet":
        write_ray_table(batches, output)
    else:
        raise InputError(output, "is neither a .parquet nor a .csv file", "Give -o a name that ends in one")

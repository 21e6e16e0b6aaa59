"""`beamsight predict`: the likeliest beam pairs of every frame of a site, with no labels."""

import argparse
import logging
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pyarrow as pa

from pipeline_lib.errors import InputError
from pipeline_lib.formats.csv_output import write_csv
from pipeline_lib.formats.images import read_image
from pipeline_lib.formats.raw_site import RawTrajectory, open_site
from pipeline_lib.live.predictor import Prediction, Predictor
from pipeline_lib.progress import progress
from pipeline_lib.sites.exports import recording

SCHEMA = pa.schema(
    {"trajectory": pa.string()}
    | dict.fromkeys(("track", "frame", "tx_set", "tx", "rank", "tx_beam", "rx_beam"), pa.int64())
    | {"probability": pa.float32()}
)

log = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("checkpoint", type=Path)
    parser.add_argument("site", type=Path, help="a site's folder")
    choice = parser.add_mutually_exclusive_group()
    choice.add_argument("-k", "--top", type=int, default=5, help="pairs for each link (default: 5)")
    choice.add_argument(
        "--coverage", type=float, help="the fewest pairs that hold the best this often, such as 0.95"
    )
    parser.add_argument("-o", "--output", type=Path, help="a .csv file (default: print it)")


def run(arguments: argparse.Namespace) -> None:
    if arguments.top < 1 or not (arguments.coverage is None or 0 < arguments.coverage < 1):
        raise InputError(
            "predict", "--top or --coverage is out of range", "Give 1 or more pairs, or a share below 1"
        )
    output, site = arguments.output, open_site(arguments.site)
    if output and (
        output.suffix.lower() != ".csv"
        or (output.exists() and output.resolve().is_relative_to(site.folder.resolve()))
    ):
        raise InputError(output, "is no .csv file, or is one of the site's own", "Give -o another name")
    predictor = Predictor(arguments.checkpoint, site)

    def tables() -> Iterator[pa.Table]:
        for name in site.trajectory_names():
            for track, prediction in _predictions(predictor, site.trajectory(name)):
                chosen = (
                    prediction.sweeps(arguments.coverage)
                    if arguments.coverage
                    else prediction.top(arguments.top)
                )
                yield pa.Table.from_pylist(list(_rows(predictor, name, track, prediction, chosen)), SCHEMA)

    write_csv(tables(), SCHEMA, output)


def _predictions(predictor: Predictor, trajectory: RawTrajectory) -> Iterator[tuple[int, Prediction]]:
    track = recording(trajectory, with_rays=not trajectory.position_files()).track()
    files = trajectory.images() if predictor.uses_cameras else {}
    if predictor.uses_cameras and not files:
        log.warning("%s has no images, though the checkpoint uses cameras", trajectory.folder)
    predicted = False
    for row in progress(range(len(track.frame)), f"frames of {trajectory.name}"):
        if row == 0 or track.track[row] != track.track[row - 1]:
            predictor.restart()
        frame, heading_deg = (
            int(track.frame[row]),
            None if track.heading_deg is None else track.heading_deg[row],
        )
        images = {camera: read_image(path) for camera, path in files.get(frame, {}).items()}
        if prediction := predictor.step(frame, track.position_m[row], heading_deg, images):
            predicted = True
            yield int(track.track[row]), prediction
    if not predicted:
        log.warning("%s is shorter than the checkpoint's window, and gets no prediction", trajectory.folder)


def _rows(predictor: Predictor, name: str, track: int, prediction: Prediction, chosen: Any) -> Iterator[dict]:
    for station, pairs, chances in zip(predictor.stations, chosen, prediction.chances, strict=True):
        for rank, pair in enumerate(pairs.tolist(), start=1):
            link = name, track, prediction.frame, station.tx_set, station.tx
            yield dict(
                zip(
                    SCHEMA.names, (*link, rank, *divmod(pair, predictor.rx_beams), chances[pair]), strict=True
                )
            )

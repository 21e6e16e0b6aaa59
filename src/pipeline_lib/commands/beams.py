"""`beamsight beams`: where each beam points, and the weights that make hardware point there."""

import argparse
import csv
import sys
from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike

from pipeline_lib.commands.radio_option import add_config_option, chosen_radio
from pipeline_lib.geometry.poses import zenith_azimuth_deg
from pipeline_lib.labelling import load_codebook
from pipeline_lib.radio.codebook import Codebook

HEADER = ("array", "beam", "cosine_x", "cosine_y", "zenith_deg", "azimuth_deg", "amplitudes", "phases_deg")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_config_option(parser)


def run(arguments: argparse.Namespace) -> None:
    radio = chosen_radio(arguments)
    codebooks = {"base_station": load_codebook(radio.base_station), "user": load_codebook(radio.user)}
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(HEADER)
    for name, codebook in codebooks.items():
        writer.writerows([name, beam, *cells] for beam, cells in enumerate(_beams(codebook)))


def _beams(codebook: Codebook) -> Iterator[list[str]]:
    for (x, y), weights in zip(codebook.peak_cosines(), codebook.hardware_weights.T, strict=True):
        z_squared = round(1 - x**2 - y**2, 12)
        # Below zero the peak lies beyond the array's horizon, in no real direction.
        angles_deg: list[ArrayLike] = [[], []]
        if z_squared >= 0:
            angles_deg = [*zenith_azimuth_deg([x, y, np.sqrt(z_squared)])]
        yield [
            _cell(numbers) for numbers in (x, y, *angles_deg, np.abs(weights), np.angle(weights, deg=True))
        ]


def _cell(numbers: ArrayLike) -> str:
    return " ".join(f"{number:z.10g}" for number in np.round(np.ravel(numbers), 6).tolist())

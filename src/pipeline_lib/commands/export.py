"""`beamsight export`: a checkpoint's networks as ONNX."""

import argparse
import logging
from pathlib import Path

from pipeline_lib.live.onnx_files import export_networks


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("checkpoint", type=Path)
    parser.add_argument("-o", "--output", type=Path, default=Path("onnx"), help="a folder (default: onnx)")


def run(arguments: argparse.Namespace) -> None:
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    for path, error in export_networks(arguments.checkpoint, arguments.output):
        print(f"{path}: within {error:.1g} of PyTorch")

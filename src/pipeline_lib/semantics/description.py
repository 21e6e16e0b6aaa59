from dataclasses import dataclass

from pipeline_lib.geometry.boxes import Floats

ANTENNAS = 2  # the nodes before the boxes


@dataclass(frozen=True)
class Description:
    """What a model knows of a sample."""

    vector: Floats  # for the link's quality
    nodes: Floats  # the transmitter, the receiver and then each box
    departure: Floats  # toward each box from the transmitter, shape (boxes, 3)
    arrival: Floats  # and from the receiver

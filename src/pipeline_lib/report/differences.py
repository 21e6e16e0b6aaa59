"""The difference sequences of Eq. 12, on which the paper's motion test decides."""

import numpy as np
from matplotlib.figure import FigureBase

from pipeline_lib.formats.frame_stack import FrameStack
from pipeline_lib.sensing.motion_ljung_box import difference_sequences
from pipeline_lib.sensing.motion_settings import Motion
from pipeline_lib.sensing.tracking import Window


def draw_differences(figure: FigureBase, maps: FrameStack, frame: int, settings: Motion) -> None:
    """A panel per class and a line per object, over the window that ends at `frame`."""
    window = Window(settings.window, maps.shape, settings.speck_ratio)
    for number in [each for each in maps.frames if each <= frame][-settings.window :]:
        window.push(maps[number])
    tracks, classes = window.tracks(), maps.metadata["classes"]
    sequences, first_tracks = difference_sequences(tracks), tracks.of_instances[0]
    figure.suptitle("Pixels by which each object differs from the window's first frame")
    for label, axes in enumerate(figure.subplots(1, len(classes) - 1, squeeze=False)[0], start=1):
        own = np.unique(first_tracks[window.frames[0].classes == label])
        axes.plot(np.arange(len(sequences)) + 2, sequences[:, own], linewidth=1)
        axes.set(title=classes[label], xlabel="Frame", ylim=(0, None))

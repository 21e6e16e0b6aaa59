"""A trajectory's class maps, and their scores where it has true masks."""

import json
import logging
from collections.abc import Iterator
from pathlib import Path

from pipeline_lib.atomic import atomic_path
from pipeline_lib.formats.frame_stack import write_frame_stack
from pipeline_lib.formats.raw_site import RawTrajectory
from pipeline_lib.progress import progress
from pipeline_lib.sensing.segment_file import load_segmenter
from pipeline_lib.sensing.segment_scores import SegmentationScores
from pipeline_lib.sensing.segment_views import TrajectoryViews
from pipeline_lib.sensing.segmenter import Segmenter
from pipeline_lib.sensing.stitching import Pixels

SCORES_FORMAT_VERSION = 1

log = logging.getLogger(__name__)


def segment_trajectory(
    trajectory: RawTrajectory, segmenter_path: Path, maps_path: Path, scores_path: Path
) -> None:
    """Write a frame stack of class maps and a JSON file of scores, which are null if there are no masks."""
    trained = load_segmenter(segmenter_path)
    segmenter = Segmenter(trained)
    views = TrajectoryViews(trajectory, segmenter.classes)
    masked_frames = set(views.masked_frames)
    scores = SegmentationScores(segmenter.classes)

    def scored_maps() -> Iterator[tuple[int, Pixels]]:
        for frame in progress(views.frames, "frames"):
            classes = segmenter.step(views.image(frame))
            if frame in masked_frames:
                scores.add(views.mask(frame), classes)
            yield frame, classes

    write_frame_stack(maps_path, scored_maps(), classes=segmenter.classes)
    summary = {
        "format_version": SCORES_FORMAT_VERSION,
        "trained_on": None if trained.trained_on is None else views.fingerprint() in trained.trained_on,
        **scores.summary(),
    }
    with atomic_path(scores_path) as partial:
        partial.write_text(json.dumps(summary, indent=2) + "\n", encoding="utf-8")
    if masked_frames:
        log.info("pixel accuracy %.4f, mIoU %.4f", summary["pixel_accuracy"], summary["miou"])

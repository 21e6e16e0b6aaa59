"""One live frame of six 360x360 cameras to both base stations' pairs, with the images in memory.

The baseline segments the stitched frame with a stock DeepLabV3+ ResNet-18 in float32, and encodes the 16
masks of the window afresh with Table I. It is spared the motion test and the voxels. Beamsight does all its
steps, with each predictor. The predictors are untrained, since their speed does not depend on their weights;
the segmenter is that of the case `segment`, so that the later steps see real objects.
"""

import logging
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import segmentation_models_pytorch as smp
import torch

from benchmarks.cases.segment import default_segmenter, stock_maps
from benchmarks.measure import Comparison
from pipeline_lib.config import Config
from pipeline_lib.formats.images import read_image
from pipeline_lib.formats.raw_site import open_site, write_description
from pipeline_lib.live.predictor import Predictor
from pipeline_lib.models.geometry import GeometryNetwork
from pipeline_lib.models.paper import STATIC_FEATURES, USER_FEATURES, PaperNetwork
from pipeline_lib.sensing.segment_file import save_segmenter
from pipeline_lib.sensing.segment_views import TrajectoryViews
from pipeline_lib.sensing.settings import FACTORY_CLASSES
from pipeline_lib.simulation.lay_out import factory_description, factory_scene
from pipeline_lib.simulation.render import render_trajectory
from pipeline_lib.simulation.scan import scan_site
from pipeline_lib.simulation.settings import Factory
from pipeline_lib.training.checkpoint import carried_along, save_checkpoint

FACTORY = Factory(seed=900, frames=216)
BASELINE_FRAMES = 5
CONFIG = Config()

log = logging.getLogger(__name__)


def compare(scratch: Path) -> Iterator[Comparison]:
    scene, site, folder = factory_scene(FACTORY, 0), factory_description(FACTORY), scratch / "site"
    write_description(site, folder / "site.yaml")
    scan_site(scene, site.bounds_m, CONFIG.scanning, folder / "scan.ply")
    render_trajectory(scene, site, CONFIG.rendering, folder)
    trajectory = open_site(folder).trajectory("main")
    frames = [
        {name: read_image(path) for name, path in each.items()} for each in trajectory.images().values()
    ]
    save_segmenter(default_segmenter(scratch), scratch / "segmenter.pt")
    baseline_s = _baseline_s(TrajectoryViews(trajectory, FACTORY_CLASSES).image(0))

    networks = {
        "geometry": GeometryNetwork(len(CONFIG.objects.tiers), 256),
        "paper": PaperNetwork(2, 256, 256),
    }
    for name, network in networks.items():
        facts = CONFIG.model_dump(
            mode="json", include={"radio", "segmentation", "motion", "voxels", "objects"}
        )
        facts |= {"settings": {"model": {}}, "sources": {"site": {"frame_rate_hz": site.frame_rate_hz}}}
        save_checkpoint(
            scratch / "model.pt", network, facts | carried_along(scratch / "segmenter.pt", CONFIG.radio)
        )
        predictor, times_s = Predictor(scratch / "model.pt", folder), []
        for frame, images in enumerate(frames):
            start_s = time.perf_counter()
            predictor.step(frame, scene.user_position_m[frame], scene.user_heading_deg[frame], images)
            times_s.append(time.perf_counter() - start_s)
        median_s, slow_s = np.quantile(times_s[CONFIG.model.window :], (0.5, 0.99))
        log.info("%s: median %.1f ms, 99th percentile %.1f ms, of 50", name, 1000 * median_s, 1000 * slow_s)
        yield Comparison(
            "stream", f"a frame with {name}", "stock DeepLabV3+ and a fresh window", baseline_s, median_s
        )


@torch.inference_mode()
def _baseline_s(view: np.ndarray) -> float:
    stock = smp.DeepLabV3Plus("resnet18", encoder_weights=None, classes=len(FACTORY_CLASSES))
    stock.eval().to(memory_format=torch.channels_last)
    network, window, times_s = PaperNetwork(2, 256, 256).eval(), CONFIG.model.window, []
    masks = torch.zeros(window, 1, *CONFIG.model.mask_px[::-1])
    for _ in range(BASELINE_FRAMES):
        start_s = time.perf_counter()
        stock_maps(stock, [[view]])
        network(
            torch.zeros(1, window, USER_FEATURES),
            network.dynamic(masks)[None],
            torch.zeros(1, STATIC_FEATURES),
        )
        times_s.append(time.perf_counter() - start_s)
    return float(np.median(times_s))

"""What a simulated site would be without its moving objects. It is for scoring: no model may read it."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pyarrow as pa

from pipeline_lib.evaluation.pointing import extrapolated_m
from pipeline_lib.evaluation.truth import STATIC_BLOCKAGE
from pipeline_lib.formats.insite.study import read_export
from pipeline_lib.formats.parquet import write_table
from pipeline_lib.formats.ray_table import write_ray_table
from pipeline_lib.formats.site_description import SiteDescription
from pipeline_lib.geometry.scene import Scene
from pipeline_lib.models.settings import Model
from pipeline_lib.simulation.blockage import blocked
from pipeline_lib.simulation.settings import Tracing
from pipeline_lib.simulation.trace import trace_trajectory


def write_static_rays(
    scene: Scene, site: SiteDescription, tracing: Tracing, model: Model, path: Path
) -> None:
    """Each frame's paths to where the user was expected, `horizon` frames before."""
    last = np.maximum(np.arange(len(scene.frames)) - model.horizon, 0)
    first = np.maximum(last - model.window + 1, 0)
    expected_m = extrapolated_m(scene.user_position_m[first], scene.user_position_m[last], model)
    static = Scene(scene.fixed, scene.frames, expected_m, scene.user_heading_deg[last])
    with TemporaryDirectory() as folder:
        trace_trajectory(static, site, tracing, Path(folder))
        write_ray_table(read_export(Path(folder)), path)


def write_static_blockage(scene: Scene, site: SiteDescription, path: Path) -> None:
    """Whether a fixed object stands between each base station and the user's true position."""
    step, station = np.divmod(np.arange(len(scene.frames) * len(site.base_stations)), len(site.base_stations))
    tx_m = np.array([each.position_m for each in site.base_stations], float)[station]
    is_blocked = blocked(scene.fixed, tx_m, scene.user_position_m[step])
    tx_set, tx = np.array([(each.tx_set, each.tx) for each in site.base_stations])[station].T
    links = {"frame": scene.frames[step], "tx_set": tx_set, "tx": tx}
    write_table(pa.table(links | {"blocked": is_blocked}), path, STATIC_BLOCKAGE)

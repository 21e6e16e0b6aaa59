"""Ray paths from each base station to the user, saved as an InSite study per frame."""

from pathlib import Path

from pipeline_lib.atomic import atomic_path
from pipeline_lib.formats.insite.writer import paths_file_name, write_paths_file
from pipeline_lib.formats.site_description import SiteDescription
from pipeline_lib.geometry.scene import Scene
from pipeline_lib.progress import progress
from pipeline_lib.simulation.path_search import search_paths
from pipeline_lib.simulation.settings import Tracing
from pipeline_lib.simulation.sionna_world import World

PROJECT = "site"


def trace_trajectory(scene: Scene, site: SiteDescription, tracing: Tracing, folder: Path) -> None:
    """Write `rays/run<frame>/study/*.p2m` into a trajectory's folder."""
    stations = {station: station.position_m for station in site.base_stations if station.position_m}
    rx_set = site.traced_rx_set
    world = World(scene, list(stations.values()), tracing)
    searched = search_paths(world, len(scene.frames), tracing)
    with atomic_path(folder / "rays") as rays:
        for frame, rx_m, found in zip(
            progress(scene.frames, "frames"), scene.user_position_m, searched, strict=True
        ):
            for index, (station, tx_m) in enumerate(stations.items()):
                name = paths_file_name(PROJECT, station.tx_set, station.tx, rx_set)
                paths = found.strongest(index, tx_m, rx_m, tracing)
                write_paths_file(rays / f"run{frame:05d}" / "study" / name, [paths])

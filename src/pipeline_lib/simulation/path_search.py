"""Each frame's paths."""

from collections.abc import Iterator

from pipeline_lib.simulation.found_paths import FoundPaths
from pipeline_lib.simulation.settings import Tracing
from pipeline_lib.simulation.sionna_world import World, dr, rt
from pipeline_lib.simulation.threads import thread_count


def search_paths(world: World, frames: int, tracing: Tracing) -> Iterator[FoundPaths]:
    dr.set_thread_count(thread_count())
    solver = rt.PathSolver(deterministic=True)
    for step in range(frames):
        world.pose(step)
        paths = solver(
            world.sionna,
            max_depth=tracing.max_interactions,
            samples_per_src=tracing.rays_per_station,
            max_num_paths_per_src=tracing.rays_per_station * tracing.max_interactions,
            refraction=False,
            diffraction=tracing.diffraction,
        )
        valid = paths.valid.numpy()[0]
        real, imaginary = (part.numpy()[0, 0, :, 0] for part in paths.a)
        yield FoundPaths(
            valid.nonzero()[0],
            (real + 1j * imaginary)[valid],
            paths.interactions.numpy()[:, 0, valid].T,
            paths.vertices.numpy()[:, 0, valid].swapaxes(0, 1),
        )

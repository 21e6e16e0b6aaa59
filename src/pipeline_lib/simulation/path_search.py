"""Each frame's paths, by the three stages of Sionna RT's path solver.

The costly first stage shoots rays to learn which chains of faces and edges might carry a path. That changes
slowly, so it runs once per stack of frames. The other two solve every chain exactly, in each frame's own
geometry: the image method with its occlusion tests, and then the fields.
"""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from pipeline_lib.simulation.chains import Chains, distinct, sampled_chains, short_chains, triangle_columns
from pipeline_lib.simulation.found_paths import FoundPaths
from pipeline_lib.simulation.settings import Tracing
from pipeline_lib.simulation.sionna_world import World, dr, mi, numbered_meshes, points, rt
from pipeline_lib.simulation.threads import thread_count

# isort: split
from sionna.rt.path_solvers.field_calculator import FieldCalculator
from sionna.rt.path_solvers.image_method import ImageMethod
from sionna.rt.path_solvers.paths_buffer import PathsBuffer


def search_paths(world: World, frames: int, tracing: Tracing) -> Iterator[FoundPaths]:
    """A stack tries the chains sampled just before it and at its end, and those that held in the last one."""
    dr.set_thread_count(thread_count())
    short = short_chains(world, len(world.stations_m), tracing)
    earlier = held = short[:0]
    for steps in np.split(np.arange(frames), range(1, frames, world.storeys)):
        # A short stack repeats its last step, so that one is always on the top storey.
        stations_m, users_m = world.pose(np.pad(steps, (0, world.storeys - len(steps)), "edge").tolist())
        latest = sampled_chains(world, stations_m[-1], users_m[-1], int(steps[-1]), tracing)
        chains = distinct(short, earlier, held, latest)
        sources, targets = points(stations_m), points(users_m)
        paths = _candidates(world, chains, len(steps), tracing)
        ImageMethod()(world.sionna.mi_scene, paths, tracing.diffraction, True, sources, targets)
        paths.schedule()
        earlier, held = latest, chains[paths.valid.numpy().reshape(len(steps), -1).any(axis=0)]
        paths.discard_invalid()
        yield from _by_storey(world, paths, _gains(world, paths, sources, targets, tracing), len(steps))


def _candidates(world: World, chains: Chains, storeys: int, tracing: Tracing) -> PathsBuffer:
    """Every chain on each of the lowest `storeys`, with its faces and edge where the world now has them."""
    storey = np.arange(storeys, dtype=np.uint32).repeat(len(chains))
    chains = np.tile(chains, storeys)
    for triangles, per_storey in triangle_columns(world, chains):
        triangles += (per_storey.T * storey).T
    column = {name: mi.UInt(chains[name].flatten()) for name in chains.dtype.names or ()}
    mesh = numbered_meshes(column["mesh"])
    on_face = mesh.vertex_position(mesh.face_indices(column["triangle"]).x)
    paths = PathsBuffer(len(chains), tracing.max_interactions, tracing.diffraction)
    filled = [
        (paths.source_indices, mi.UInt(storey * len(world.stations_m) + chains["station"])),
        (paths.target_indices, mi.UInt(storey)),
        (paths.interaction_types.array, column["kind"]),
        (paths.shapes.array, column["mesh"]),
        (paths.primitives.array, column["triangle"]),
        (paths.vertices_x.array, on_face.x),
        (paths.vertices_y.array, on_face.y),
        (paths.vertices_z.array, on_face.z),
    ]
    if tracing.diffraction:
        mesh = numbered_meshes(column["edge_mesh"])
        lit, dark, edge = column["lit_triangle"], column["dark_triangle"], column["edge"]
        edge_of_dark = rt.utils.wedge_other_face(mesh, lit, edge) != dark
        wedges = rt.utils.wedge_geometry(mesh, dr.select(edge_of_dark, dark, lit), edge)
        wedges.swap_faces(edge_of_dark)
        filled.append((paths.diffracting_wedges, wedges))
    for array, values in filled:
        dr.scatter(array, values, dr.arange(mi.UInt, dr.width(values)))
    paths.schedule()
    dr.eval()
    return paths


def _gains(
    world: World, paths: PathsBuffer, sources: mi.Point3f, targets: mi.Point3f, tracing: Tracing
) -> NDArray[np.complexfloating]:
    """Between upright half-wave dipoles."""
    if not paths.buffer_size:
        return np.empty(0, complex)
    dipole = rt.PlanarArray(num_rows=1, num_cols=1, pattern="hw_dipole", polarization="V").antenna_pattern
    FieldCalculator()(
        world.sionna.wavelength,
        paths,
        tracing.rays_per_station,
        tracing.diffraction,
        sources,
        targets,
        dr.zeros(mi.Point3f, dr.width(sources)),
        dr.zeros(mi.Point3f, dr.width(targets)),
        dipole.patterns,
        dipole.patterns,
    )
    return paths.a[0][0].numpy()


def _by_storey(world: World, paths: PathsBuffer, gain: NDArray, storeys: int) -> Iterator[FoundPaths]:
    storey, station = np.divmod(paths.source_indices.numpy(), len(world.stations_m))
    kinds = paths.interaction_types.numpy()
    points_m = np.dstack([axis.numpy() for axis in (paths.vertices_x, paths.vertices_y, paths.vertices_z)])
    # Sionna accepts a reflection from any face in the expected plane, even on another storey.
    outside = np.abs(points_m[..., 2] - world.levels_m[storey, None]) > world.storey_height_m / 2
    at_home = ~(outside & (kinds > 0)).any(axis=1)
    for index in range(storeys):
        own = at_home & (storey == index)
        yield FoundPaths(station[own], gain[own], kinds[own], points_m[own] - world.shifts_m[index])

"""Chains of faces and edges that might carry a path from a base station to the user."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pipeline_lib.simulation.settings import Tracing
from pipeline_lib.simulation.sionna_world import World, dr, mesh_numbers, mi, points, rt

Chains = NDArray[np.void]  # of `chain_type`
REFLECTION, DIFFRACTION = rt.InteractionType.SPECULAR, rt.InteractionType.DIFFRACTION
LISTED_PER_MATERIAL = 2000  # the largest faces and the longest edges; rays must find the rest
FLAT_COSINE = 0.9999


def chain_type(tracing: Tracing) -> np.dtype[np.void]:
    """Meshes and triangles by Sionna's numbers, on the lowest storey. A direct path has only a station.

    A chain has one edge at most. `edge` counts within one of the two triangles that meet there.
    """
    per_interaction = [(name, "u4", (tracing.max_interactions,)) for name in ("kind", "mesh", "triangle")]
    edge = [(name, "u4") for name in ("edge_mesh", "lit_triangle", "dark_triangle", "edge")]
    return np.dtype([("station", "u4"), *per_interaction, *edge])


def short_chains(world: World, stations: int, tracing: Tracing) -> Chains:
    """The direct path, and each face and edge alone. Rays miss most of the edges that reach into a shadow."""
    parts = [np.zeros(1, chain_type(tracing))]
    for number, mesh in world.meshes.items():
        triangles = dr.arange(mi.UInt, mesh.face_count() // world.storeys)
        first, second, third = (mesh.vertex_position(corner) for corner in mesh.face_indices(triangles))
        largest = _largest(dr.norm(dr.cross(second - first, third - first)))
        parts.append(_single(REFLECTION, number, largest, tracing))
        if tracing.diffraction:
            sides = dr.arange(mi.UInt, 3 * len(triangles))
            wedges = rt.utils.wedge_geometry(mesh, sides // 3, sides % 3)
            sharp = dr.abs(dr.dot(wedges.n0, wedges.nn)) < FLAT_COSINE
            longest = _largest(dr.select(sharp, wedges.length, 0))
            edges = _single(DIFFRACTION, number, longest // 3, tracing)
            edges["edge_mesh"], edges["dark_triangle"] = number, wedges.primn.numpy()[longest]
            edges["lit_triangle"], edges["edge"] = np.divmod(longest, 3)
            parts.append(edges)
    chains = np.tile(np.concatenate(parts), (stations, 1))
    chains["station"] = np.arange(stations)[:, None]
    return chains.ravel()


def sampled_chains(world: World, stations_m: NDArray, user_m: NDArray, seed: int, tracing: Tracing) -> Chains:
    """What rays find from each station, and back from the user, whose rays see the small faces near it."""
    forward, _ = _shoot(world, stations_m, user_m, seed, tracing)
    backward, station = _shoot(
        world, user_m, stations_m, seed, tracing.model_copy(update={"diffraction": False})
    )
    backward["station"] = station
    depths, lengths = np.arange(tracing.max_interactions), (backward["kind"] > 0).sum(axis=1, keepdims=True)
    reverse = np.where(depths < lengths, lengths - 1 - depths, depths)
    for name in ("mesh", "triangle"):
        backward[name] = np.take_along_axis(backward[name], reverse, axis=1)
    return np.concatenate([forward, backward])


def distinct(*parts: Chains) -> Chains:
    chains = np.concatenate(parts)
    return np.unique(chains.view(f"V{chains.itemsize}")).view(chains.dtype)  # bytes sort faster than fields


def triangle_columns(world: World, chains: Chains) -> Iterator[tuple[NDArray, NDArray]]:
    """Each column of triangles, with the triangles per storey of each entry's mesh (0 if it has none)."""
    counts = np.zeros(max(world.meshes, default=0) + 1, np.uint32)
    counts[list(world.meshes)] = [mesh.face_count() // world.storeys for mesh in world.meshes.values()]
    yield chains["triangle"], counts[chains["mesh"]]
    for name in ("lit_triangle", "dark_triangle"):
        yield chains[name], counts[chains["edge_mesh"]]


def _shoot(
    world: World, sources_m: NDArray, targets_m: NDArray, seed: int, tracing: Tracing
) -> tuple[Chains, NDArray[np.uint32]]:
    """The chains whose rays end in sight of a target, and that target."""
    found = rt.path_solvers.SBDeterministicCandidateGenerator()(
        world.sionna.mi_scene,
        points(sources_m),
        points(targets_m),
        samples_per_src=tracing.rays_per_station,
        max_num_paths_per_src=tracing.rays_per_station * tracing.max_interactions * (targets_m.size // 3),
        max_depth=tracing.max_interactions,
        los=False,
        specular_reflection=True,
        diffuse_reflection=False,
        refraction=False,
        diffraction=tracing.diffraction,
        edge_diffraction=False,
        seed=seed,
    )
    found.schedule()
    dr.eval()
    columns = {"station": found.source_indices, "kind": found.interaction_types}
    columns |= {"mesh": found.shapes, "triangle": found.primitives}
    if wedges := found.diffracting_wedges:
        columns |= {"edge_mesh": mesh_numbers(wedges.shape), "edge": wedges.local_edge}
        columns |= {"lit_triangle": wedges.prim0, "dark_triangle": wedges.primn}
    chains = np.zeros(found.paths_counter[0], chain_type(tracing))
    for name, column in columns.items():
        chains[name] = column.numpy()[: len(chains)]
    chains["mesh"][chains["kind"] == 0] = 0
    for triangles, per_storey in triangle_columns(world, chains):
        triangles %= np.maximum(per_storey, 1)
    return chains, found.target_indices.numpy()[: len(chains)]


def _largest(sizes: Any) -> NDArray[np.intp]:
    order = np.argsort(-sizes.numpy(), kind="stable")[:LISTED_PER_MATERIAL]
    return order[sizes.numpy()[order] > 0]


def _single(kind: int, mesh: int, triangles: NDArray[np.intp], tracing: Tracing) -> Chains:
    chains = np.zeros(len(triangles), chain_type(tracing))
    chains["kind"][:, 0], chains["mesh"][:, 0], chains["triangle"][:, 0] = kind, mesh, triangles
    return chains

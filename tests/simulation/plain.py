"""Tracing as Sionna RT's own guide has it: one scene, and one whole solve per frame."""

import numpy as np

from pipeline_lib.geometry.scene import merged_mesh
from pipeline_lib.simulation.found_paths import FoundPaths
from pipeline_lib.simulation.sionna_world import THICKNESS_M, dr, mi, rt
from pipeline_lib.simulation.threads import thread_count


def solve_each_frame(scene, stations_m, tracing, steps=None):
    """Yield each step's paths."""
    dr.set_thread_count(thread_count())
    materials = {body.material for body in scene.bodies}
    groups = {name: [body for body in scene.bodies if body.material == name] for name in sorted(materials)}
    meshes = {f"all-{name}": _mesh(name, bodies) for name, bodies in groups.items()}
    world = rt.Scene(mi.load_dict({"type": "scene", **meshes}, optimize=False))
    world.frequency = tracing.frequency_hz
    dipole = rt.PlanarArray(num_rows=1, num_cols=1, pattern="hw_dipole", polarization="V")
    world.tx_array = world.rx_array = dipole
    for number, position_m in enumerate(stations_m):
        world.add(rt.Transmitter(f"station-{number}", list(position_m)))
    world.add(rt.Receiver("user", [0.0, 0.0, 0.0]))
    solver = rt.PathSolver(deterministic=True)
    for step in steps or range(len(scene.frames)):
        for name, bodies in groups.items():
            vertices_m = merged_mesh(bodies, step)[0].astype(np.float32)
            world.mi_scene_params[f"all-{name}.vertex_positions"] = vertices_m.ravel()
        world.mi_scene_params.update()
        world.receivers["user"].position = scene.user_position_m[step].tolist()
        paths = solver(
            world,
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


def _mesh(material, bodies):
    vertices_m, triangles = merged_mesh(bodies)
    mesh = mi.Mesh(material, len(vertices_m), len(triangles))
    parameters = mi.traverse(mesh)
    parameters["vertex_positions"] = vertices_m.astype(np.float32).ravel()
    parameters["faces"] = triangles.astype(np.uint32).ravel()
    parameters.update()
    surface = rt.ITURadioMaterial(material, material, THICKNESS_M)
    return rt.SceneObject(mesh, f"all-{material}", radio_material=surface).mi_mesh


def strongest_by_link(scene, stations_m, found, tracing, steps=None):
    return [
        paths.strongest(station, tx_m, scene.user_position_m[step], tracing)
        for step, paths in zip(steps or range(len(scene.frames)), found, strict=True)
        for station, tx_m in enumerate(stations_m)
    ]


def twin(path, others):
    """The path among `others` that takes the same way, to a centimetre, or None."""
    alike = (other for other in others if other.interactions == path.interactions)
    return next((other for other in alike if np.abs(other.points_m - path.points_m).max() < 0.01), None)


def share_found(expected, found):
    """The share of `expected`'s power whose paths are in `found`, where they must have the same field."""
    total_mw = found_mw = 0.0
    for path in expected:
        total_mw += 10 ** (path.power_dbm / 10)
        if other := twin(path, found):
            assert abs(other.power_dbm - path.power_dbm) < 0.5
            assert abs((other.phase_deg - path.phase_deg + 180) % 360 - 180) < 2
            assert abs(other.delay_s - path.delay_s) < 1e-12
            found_mw += 10 ** (path.power_dbm / 10)
    return found_mw / total_mw

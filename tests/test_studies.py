"""The full-size studies: their sizes, and that the benchmark's sites stay as they were frozen."""

import hashlib
from pathlib import Path

import numpy as np

from pipeline_lib.config import load_config
from pipeline_lib.simulation.blockage import blocked
from pipeline_lib.simulation.lay_out import factory_description, factory_scene

FOLDER = Path(__file__).parents[1] / "config"


def test_the_papers_study_has_the_papers_numbers_of_frames():
    frames = {"source": 0, "target": 0}
    for entry in load_config(FOLDER / "paper.yaml").sites.values():
        scenes = (factory_scene(entry.factory, index) for index in range(entry.factory.trajectories))
        frames[entry.role] += sum(len(scene.frames) for scene in scenes)
    assert frames == {"source": 5300, "target": 3000}


def test_the_benchmark_is_frozen():
    config, digest = load_config(FOLDER / "benchmark.yaml"), hashlib.sha256()
    for name in config.sites:
        scene = factory_scene(config.drawn_factory(name), 2)
        points_m = np.vstack([scene.user_position_m[-1], *(body.vertices_at(239) for body in scene.bodies)])
        digest.update(f"{points_m.sum():.4f}".encode())
    for name in ("source_01", "target"):
        digest.update(repr(factory_description(config.drawn_factory(name)).base_stations).encode())
    assert digest.hexdigest()[:16] == "ae16a4c99bab34c7"


def test_another_draw_gives_fresh_sites():
    config = load_config(FOLDER / "benchmark.yaml", overrides={"site_draw": 1})
    seeds = {config.drawn_factory(name).seed for name in config.sites}
    assert len(seeds) == 22 and not seeds & {entry.factory.seed for entry in config.sites.values()}


def test_stations_are_blocked_as_asked():
    factory = load_config(FOLDER / "benchmark.yaml").drawn_factory("target")
    tx_m = [station.position_m for station in factory_description(factory).base_stations]
    scenes = [factory_scene(factory, index) for index in range(3)]
    links = [
        blocked(s.bodies, tx_m, s.user_position_m[step], step) for s in scenes for step in range(1, 240, 6)
    ]
    assert ((np.mean(links, axis=0) > 0.22) & (np.mean(links, axis=0) < 0.53)).all()

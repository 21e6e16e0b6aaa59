"""The files that laying out a site leaves for the other jobs, whatever the scene came from."""

from pathlib import Path

import numpy as np

from pipeline_lib.atomic import atomic_path
from pipeline_lib.formats.scene_file import write_scene
from pipeline_lib.geometry.scene import Scene


def write_trajectory(scene: Scene, folder: Path) -> None:
    """Write `scene.npz` and `positions.csv` into a trajectory's folder."""
    write_scene(scene, folder / "scene.npz")
    rows = np.column_stack([scene.frames, scene.user_position_m, scene.user_heading_deg])
    with atomic_path(folder / "positions.csv") as partial:
        header = "frame,x_m,y_m,z_m,heading_deg"
        np.savetxt(partial, rows, fmt=["%d", *["%.6f"] * 4], delimiter=",", header=header, comments="")

import numpy as np
from PIL import Image

from pipeline_lib.simulation.blender.render import render_blend
from pipeline_lib.simulation.render import render_trajectory
from pipeline_lib.simulation.settings import Rendering


def both_masks(scene, site, blend, folder):
    """The last trajectory's masks by Blender and by the ray caster, which write into subfolders."""
    render_blend(scene, site, blend, blend.trajectory_names()[-1], folder / "blender")
    render_trajectory(scene, site, Rendering(), folder / "builtin")
    names = [f"masks/{camera.name}/{frame:05d}.png" for camera in site.cameras for frame in scene.frames]
    return [np.array([Image.open(folder / by / name) for name in names]) for by in ("blender", "builtin")]

"""Camera frames and class masks, rendered by Blender."""

from pathlib import Path

from pipeline_lib.atomic import atomic_path
from pipeline_lib.formats.site_description import SiteDescription
from pipeline_lib.geometry.scene import Scene
from pipeline_lib.simulation.blender.process import run_in_blender
from pipeline_lib.simulation.blender.settings import BlendSite
from pipeline_lib.simulation.threads import thread_count


def render_blend(
    scene: Scene, site: SiteDescription, blend: BlendSite, trajectory: str, folder: Path
) -> None:
    """Write `images/<camera>/<frame>.png` and `masks/<camera>/<frame>.png` into a trajectory's folder."""
    with atomic_path(folder / "images") as images, atomic_path(folder / "masks") as masks:
        run_in_blender(
            blend.program,
            "render",
            file=blend.file.absolute(),
            name=blend.trajectories[trajectory].scene,
            frames=scene.frames.tolist(),
            classes=sorted(site.mask_values, key=site.mask_values.__getitem__),
            images=images.absolute(),
            masks=masks.absolute(),
            threads=thread_count(),
        )

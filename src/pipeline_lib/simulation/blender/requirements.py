"""Whether a .blend site can be read here, found out before any job starts."""

from pipeline_lib.errors import InputError
from pipeline_lib.simulation.blender.process import run_in_blender
from pipeline_lib.simulation.blender.settings import BlendSite

OLDEST_BLENDER = [3, 4]


def check_blender(blend: BlendSite) -> None:
    if not blend.file.is_file():
        raise InputError(blend.file, "no such file", "Correct the site's `blend.file`")
    if (version := run_in_blender(blend.program, "version")) < OLDEST_BLENDER:
        remedy = "Use Blender {}.{} or newer".format(*OLDEST_BLENDER)
        raise InputError(blend.program or "bpy", "is Blender {}.{}".format(*version), remedy)

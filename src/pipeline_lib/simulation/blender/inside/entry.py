"""The script that Blender runs, as the `bpy` package or as a program with its own Python.

That Python may be 3.10, with NumPy 1 and no other package, which limits what this folder may import.
"""

import importlib.util
import json
import logging
import sys
from pathlib import Path

PROGRESS_MARK = "progress: "
PACKAGE = Path(__file__).parents[3]


def main(request_file: Path) -> None:
    """Replace the request with the reply."""
    _offer_package()
    from pipeline_lib.errors import InputError
    from pipeline_lib.simulation.blender.inside.opening import blender_version
    from pipeline_lib.simulation.blender.inside.reading import read_takes
    from pipeline_lib.simulation.blender.inside.rendering import render_take
    from pipeline_lib.simulation.blender.inside.writing import write_blend

    tasks = {"version": blender_version, "read": read_takes, "render": render_take, "write": write_blend}
    logging.basicConfig(format=f"{PROGRESS_MARK}%(message)s")
    logging.getLogger(PACKAGE.name).setLevel(logging.INFO)
    request = json.loads(request_file.read_bytes())
    try:
        reply = {"result": tasks[request["task"]](**request["arguments"])}  # type: ignore[operator]
    except InputError as problem:
        reply = {"problem": str(problem)}
    request_file.write_text(json.dumps(reply))


def _offer_package() -> None:
    """Make this package importable, but not its neighbours, which are built for another Python."""
    spec = importlib.util.spec_from_file_location(PACKAGE.name, PACKAGE / "__init__.py")
    assert spec
    sys.modules[PACKAGE.name] = importlib.util.module_from_spec(spec)


if __name__ == "__main__":
    main(Path(sys.argv[-1]))

"""The look that the figures share."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from matplotlib import rc_context
from matplotlib.figure import Figure

from pipeline_lib.atomic import atomic_path

STYLE = {
    "text.parse_math": False,  # users' names may hold a $
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
}
DOTS_PER_INCH = 110


@contextmanager
def new_figure(path: Path, width_in: float, height_in: float) -> Iterator[Figure]:
    """Yield a figure that is then saved as a PNG file."""
    with rc_context(STYLE), atomic_path(path) as partial:  # type: ignore[arg-type]
        figure = Figure((width_in, height_in), layout="constrained")
        yield figure
        figure.savefig(partial, format="png", dpi=DOTS_PER_INCH, metadata={"Software": None})

from pathlib import Path

from pipeline_lib.job import run_job
from pipeline_lib.report.site_figures import SiteFigures
from pipeline_lib.sensing.motion_settings import Motion
from pipeline_lib.sites.location import RawLocation
from pipeline_lib.training.settings import PreparedSite


@run_job
def main(
    raw: tuple[RawLocation],
    target: PreparedSite,
    predictions: Path,
    motion: Motion,
    hits: Path,
    frame: Path,
    maps: tuple[Path, ...] = (),
    rays: tuple[Path, ...] = (),
) -> None:
    figures = SiteFigures(target, predictions)
    figures.draw_hits(hits)
    figures.draw_frame(raw[0].site(), {p.stem: p for p in maps}, {p.stem: p for p in rays}, motion, frame)

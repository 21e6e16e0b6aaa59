from pathlib import Path

from pipeline_lib.job import run_job
from pipeline_lib.radio.settings import Radio
from pipeline_lib.sites.channels import write_site_channels
from pipeline_lib.sites.location import RawLocation


@run_job
def main(
    raw: tuple[RawLocation],
    radio: Radio,
    subcarriers: list[int] | None,
    output: Path,
    rays: tuple[Path, ...] = (),
) -> None:
    write_site_channels(raw[0].site(), {path.stem: path for path in rays}, radio, output, subcarriers)

from pathlib import Path

from pipeline_lib.job import run_job
from pipeline_lib.semantics.settings import Rooms
from pipeline_lib.simulation.rooms import write_rooms


@run_job
def main(rooms: Rooms, count: int, folder: Path) -> None:
    write_rooms(rooms, count, folder)

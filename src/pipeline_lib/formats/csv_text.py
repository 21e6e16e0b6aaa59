"""The lines of a table that a user saved, within a size limit."""

from pathlib import Path

from pipeline_lib.errors import InputError

MAX_BYTES = 200_000_000


def read_lines(path: Path) -> list[str]:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(path, f"is over the limit of {MAX_BYTES:,} bytes", "Split it into trajectories")
        with path.open(encoding="utf-8-sig") as file:
            return file.readlines()
    except UnicodeDecodeError:
        raise InputError(path, "is not UTF-8 text", "Save it as CSV UTF-8") from None
    except OSError as error:
        raise InputError(path, f"cannot be read ({error.strerror})", "Check the path") from None

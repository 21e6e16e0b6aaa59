"""The one exception that users see as a message instead of a traceback."""

from pathlib import Path

PROBLEM_MARK = "problem: "  # starts such a message's lines in a job's log


class InputError(Exception):
    """Something that the user can mend: where it is, its cause and its remedy."""

    def __init__(self, source: Path | str, cause: str, remedy: str, *, line: int | None = None) -> None:
        place = source if line is None else f"{source}:{line}"
        super().__init__(f"{place}: {cause}. {remedy}.")


class InputErrors(InputError):
    """Several problems found at once, a line each."""

    def __init__(self, problems: list[InputError]) -> None:
        Exception.__init__(self, "\n".join(map(str, problems)))

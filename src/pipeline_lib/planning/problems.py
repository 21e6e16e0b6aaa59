"""The messages that failed jobs left in their logs."""

from pathlib import Path

from pipeline_lib.errors import PROBLEM_MARK


def logged_problems(logs: Path, since_s: float) -> list[str]:
    """Each message once, although several jobs may have met the same bad file."""
    recent = sorted(path for path in logs.rglob("*.log") if path.stat().st_mtime >= since_s)
    lines = [line for path in recent for line in path.read_text(errors="replace").splitlines()]
    return list(
        dict.fromkeys(line.removeprefix(PROBLEM_MARK) for line in lines if line.startswith(PROBLEM_MARK))
    )

"""A rule's `params`: what Snakemake compares to decide on a rerun, and the command that starts the stage."""

import hashlib
import json
import shlex
import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic_core import to_jsonable_python

from pipeline_lib.planning.code_digest import code_digest
from pipeline_lib.planning.fingerprint import fingerprint
from pipeline_lib.planning.sites import Kind, PlannedSite

Wildcards = Any


@dataclass(frozen=True)
class RawUse:
    """Some kinds of raw file, in some trajectories of a site."""

    site: PlannedSite
    trajectories: Sequence[str]
    kinds: Sequence[Kind]

    def parts(self) -> Iterator[tuple[Kind, str]]:
        for kind in self.kinds:
            yield from ((kind, name) for name in ([""] if kind == "scan" else self.trajectories))


RawUses = Callable[[Wildcards], list[RawUse]]


def produced(raw: RawUses) -> Callable[[Wildcards], list[str]]:
    """An input function: those of the raw files that other rules write."""
    return lambda wildcards: sorted(
        {path for use in raw(wildcards) for part in use.parts() for path in use.site.inputs(*part)}
    )


def job_params(
    script: Path, raw: RawUses = lambda _: [], watch: Any = (), resumable: bool = False, **settings: Any
) -> dict[str, Callable]:
    """The script's function gets the rule's named inputs and outputs, `settings` and `raw` as arguments.

    Args:
        raw: The raw files that the stage reads.
        watch: Other files of the user's that it reads; None among them is skipped.
        resumable: Also pass a `stamp` that changes with anything that the result depends on.
        settings: All that the stage may know of the config. These and `watch` may be functions of wildcards.
    """

    def arguments(wildcards: Wildcards) -> dict[str, Any]:
        return to_jsonable_python({name: _resolved(value, wildcards) for name, value in settings.items()})

    def tracked(wildcards: Wildcards) -> dict[str, Any]:
        # One dict, as Snakemake compares the set of values and so misses two that are swapped.
        states = [
            [use.site.name, part, use.site.state(*part)] for use in raw(wildcards) for part in use.parts()
        ]
        files = [fingerprint([Path(path)]) for path in _resolved(watch, wildcards) if path]
        digests = {"code": code_digest(script), "raw": _digest([states, files])}
        return digests | {"settings": _digest(arguments(wildcards))}

    def command(wildcards: Wildcards, input: Any, output: Any) -> str:
        # Snakemake does not track a function of `input`, so the interpreter and the raw data may move.
        payload: dict[str, Any] = {name: _plain(paths) for name, paths in (*input.items(), *output.items())}
        payload |= arguments(wildcards)
        if uses := raw(wildcards):
            payload["raw"] = [
                {
                    "folder": str(u.site.folder),
                    "description": u.site.entry.description,
                    "names": u.trajectories,
                }
                for u in uses
            ]
        if resumable:
            payload["stamp"] = {"tracked": _digest(tracked(wildcards)), "inputs": _plain(input)}
        name = " ".join(
            [script.stem, *(value for key, value in wildcards.items() if key in ("site", "trajectory"))]
        )
        return (
            f"{shlex.join([sys.executable, '-P', str(script), name])} <<< {shlex.quote(json.dumps(payload))}"
        )

    return {"tracked": tracked, "command": command}


def _resolved(value: Any, wildcards: Wildcards) -> Any:
    return value(wildcards) if callable(value) else value


def _plain(paths: Any) -> str | list[str]:
    return str(paths) if isinstance(paths, str) else [str(path) for path in paths]


def _digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]

"""Versioned files of tensors and plain values, which load without running code."""

import io
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch

from pipeline_lib.atomic import atomic_path
from pipeline_lib.errors import InputError

FORMAT_VERSION = 1


def save_torch_file(path: Path, kind: str, content: Mapping[str, Any]) -> None:
    """Write `content` atomically, beside its `kind` and `format_version`."""
    archive = io.BytesIO()  # PyTorch's own writer turns a full disk into an obscure error
    torch.save({**content, "kind": kind, "format_version": FORMAT_VERSION}, archive)
    with atomic_path(path) as partial:
        partial.write_bytes(archive.getbuffer())


def load_torch_file(path: Path, kind: str) -> dict[str, Any]:
    """What `save_torch_file` wrote, on the CPU."""
    return checked(load_tensors(path), kind, path)


def load_tensors(path: Path) -> dict[str, Any]:
    """Any dictionary of tensors and plain values that PyTorch saved, on the CPU."""
    try:
        content = torch.load(path, map_location="cpu", weights_only=True)
    except FileNotFoundError:
        raise InputError(path, "there is no such file", "Correct the path") from None
    except Exception:  # a damaged archive or pickle raises almost any type
        content = None
    if not isinstance(content, dict):
        raise InputError(
            path,
            "the file is cut off, or is not a PyTorch dictionary of tensors and plain values",
            "Copy it again; save your own model with torch.save(model.state_dict(), path)",
        )
    return content


def checked(content: dict[str, Any], kind: str, path: Path) -> dict[str, Any]:
    """`content`, if it is of this kind and of the format version that this release reads."""
    if content.get("kind") != kind:
        raise InputError(path, f"this is not a Beamsight {kind} file", f"Give the path of a {kind} file")
    if content.get("format_version") != FORMAT_VERSION:
        cause = f"the file has format version {content.get('format_version')}, not {FORMAT_VERSION}"
        raise InputError(path, cause, "Make it again, or use the release of Beamsight that wrote it")
    return content

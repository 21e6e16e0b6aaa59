"""Whether this machine can simulate, found out without loading the simulators into this process."""

import os
import re
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

from pipeline_lib.errors import InputError, InputErrors

PACKAGES = {"open3d": "Open3D", "sionna": "Sionna RT"}
LLVM_VARIABLE = "DRJIT_LIBLLVM_PATH"
OLDEST_LLVM, PREFERRED_LLVM = 19, 20  # under LLVM 15, Sionna RT aborts the process
LLVM_FOLDERS = (
    "usr/lib/*-linux-gnu",
    "usr/lib64",
    "usr/lib",
    "usr/lib/llvm*/lib",
    "opt/homebrew/Cellar/llvm*/*/lib",
)
INSTALL_LLVM = "Run `sudo apt-get install libllvm19`, or `conda install -c conda-forge libllvm20`"
INSTALL_OPEN3D_LIBRARIES = (
    "Run `sudo apt-get install libusb-1.0-0 libegl1 libgl1`, "
    "or `conda install -c conda-forge libusb libegl libgl`"
)


def check_simulator() -> None:
    """Raise one error that names everything missing, each with the command that installs it."""
    problems = [
        InputError("simulation", f"{name} is not installed", "Run `pip install 'beamsight[simulate]'`")
        for module, name in PACKAGES.items()
        if find_spec(module) is None
    ]
    for check in (_check_open3d, find_llvm):
        try:
            check()
        except InputError as problem:
            problems.append(problem)
    if problems:
        raise InputErrors(problems)


def find_llvm(prefix: Path = Path(sys.base_prefix), root: Path = Path("/")) -> Path:
    """The library that the user names, else a usable one of the conda environment, else the system's."""
    if named := os.environ.get(LLVM_VARIABLE):
        if not Path(named).is_file() or 0 < _llvm_version(Path(named)) < OLDEST_LLVM:
            cause = f"{named} is not a library of LLVM {OLDEST_LLVM} or newer"
            raise InputError(LLVM_VARIABLE, cause, "Unset this variable, or correct it")
        return Path(named)
    system = [folder for pattern in LLVM_FOLDERS for folder in root.glob(pattern)]
    newest = 0
    for folders in ([prefix / "lib"], system):
        files = (file for folder in folders for file in sorted(folder.glob("libLLVM[-.]*")) if file.is_file())
        found = {_llvm_version(file): file for file in files}
        newest = max([newest, *found])
        if newest >= OLDEST_LLVM:
            return found.get(PREFERRED_LLVM, found[newest])
    has = f"LLVM {newest} is the newest here" if newest else "none was found"
    raise InputError("simulation", f"Sionna RT needs LLVM {OLDEST_LLVM} or newer, and {has}", INSTALL_LLVM)


def _llvm_version(library: Path) -> int:
    """The major version in the file's name or in Homebrew's folder name, else 0."""
    match = re.search(r"libLLVM(?:-|\.so\.|\.)(\d\d)|Cellar/llvm[^/]*/(\d\d)", str(library.resolve()))
    return int(match[1] or match[2]) if match else 0


def _check_open3d() -> None:
    if find_spec("open3d") is None:
        return
    # Only the loader knows where it looks, so ask it, in a process that can afford to crash.
    failure = subprocess.run([sys.executable, "-c", "import open3d"], capture_output=True, text=True)
    if failure.returncode == 0:
        return
    reason = (failure.stderr.strip().splitlines() or [f"exit status {failure.returncode}"])[-1]
    raise InputError("simulation", f"Open3D cannot be loaded ({reason})", INSTALL_OPEN3D_LIBRARIES)

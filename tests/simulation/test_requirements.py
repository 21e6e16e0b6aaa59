import pytest

from pipeline_lib.errors import InputError
from pipeline_lib.simulation.requirements import LLVM_VARIABLE, check_simulator, find_llvm


@pytest.fixture
def machine(tmp_path, monkeypatch):
    """Finds LLVM on a machine that has only the given files."""
    monkeypatch.delenv(LLVM_VARIABLE, raising=False)

    def find(*files):
        for file in files:
            (tmp_path / file).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / file).touch()
        return find_llvm(tmp_path / "env", tmp_path).relative_to(tmp_path).as_posix()

    return find


@pytest.mark.parametrize(
    ("files", "cause"),
    [([], "none was found"), (["usr/lib/x86_64-linux-gnu/libLLVM-15.so.1"], "LLVM 15 is the newest here")],
)
def test_a_missing_or_old_llvm_is_named_with_its_command(machine, files, cause):
    with pytest.raises(InputError, match=rf"(?s){cause}.*apt-get install libllvm19"):
        machine(*files)


def test_the_environments_llvm_comes_before_the_systems(machine):
    assert machine("env/lib/libLLVM-15.so", "usr/lib64/libLLVM.so.19.1") == "usr/lib64/libLLVM.so.19.1"
    assert machine("env/lib/libLLVM.so.20.1") == "env/lib/libLLVM.so.20.1"


def test_every_missing_library_is_named_at_once(tmp_path, monkeypatch):
    (tmp_path / "open3d.py").write_text(
        "raise ImportError('libusb-1.0.so.0: cannot open shared object file')"
    )
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    monkeypatch.setenv(LLVM_VARIABLE, str(tmp_path / "libLLVM-20.so"))
    with pytest.raises(InputError) as raised:
        check_simulator()
    for words in ("libusb-1.0.so.0", "apt-get install libusb-1.0-0", LLVM_VARIABLE):
        assert words in str(raised.value)

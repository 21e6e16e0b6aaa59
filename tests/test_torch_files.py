import pytest
import torch

from pipeline_lib.errors import InputError
from pipeline_lib.hardware import pick_device
from pipeline_lib.torch_files import load_torch_file, save_torch_file


def test_files_keep_their_content_kind_and_version(tmp_path):
    path = tmp_path / "a.pt"
    save_torch_file(path, "predictor", {"weights": torch.arange(3)})
    assert load_torch_file(path, "predictor")["weights"].tolist() == [0, 1, 2]
    with pytest.raises(InputError, match="not a Beamsight segmenter"):
        load_torch_file(path, "segmenter")
    torch.save({"kind": "predictor", "format_version": 99}, path)
    with pytest.raises(InputError, match="format version 99"):
        load_torch_file(path, "predictor")


def test_missing_cut_and_pickled_files_are_refused(tmp_path):
    path = tmp_path / "a.pt"
    with pytest.raises(InputError, match="no such file"):
        load_torch_file(path, "predictor")
    torch.save({"model": torch.nn.Linear(1, 1)}, path)
    for content in (path.read_bytes(), path.read_bytes()[:100], b""):
        path.write_bytes(content)
        with pytest.raises(InputError, match="state_dict"):
            load_torch_file(path, "predictor")


def test_cuda_is_used_where_there_is_one_and_only_there(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    assert [pick_device(setting).type for setting in ("auto", "cpu")] == ["cuda", "cpu"]
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    assert pick_device("auto").type == "cpu"
    with pytest.raises(InputError, match="no CUDA device"):
        pick_device("cuda")

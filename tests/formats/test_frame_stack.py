import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from pipeline_lib.errors import InputError
from pipeline_lib.formats import frame_stack
from pipeline_lib.formats.frame_stack import FrameStack, write_frame_stack

MAP = np.arange(12, dtype=np.uint8).reshape(3, 4)


@given(arrays(st.sampled_from([bool, np.uint8, np.int32]), array_shapes(min_dims=3, max_dims=4)))
def test_frames_read_back_in_any_order(tmp_path_factory, frames):
    path = tmp_path_factory.mktemp("stack") / "maps"
    write_frame_stack(path, ((3 * index + 1, frame.T) for index, frame in enumerate(frames)), classes=["a"])
    stack = FrameStack(path)
    assert (stack.shape, stack.metadata) == (frames[0].T.shape, {"classes": ["a"]})
    for number, frame in reversed(list(zip(stack.frames, frames, strict=True))):
        np.testing.assert_array_equal(stack[number], frame.T, strict=True)


@pytest.mark.parametrize("second", [(0, MAP), (2, MAP.T)])
def test_a_failed_write_leaves_nothing(tmp_path, second):
    with pytest.raises(ValueError, match="out of order"):
        write_frame_stack(tmp_path / "maps", [(1, MAP), second])
    assert list(tmp_path.iterdir()) == []


def test_cut_damaged_and_newer_files_are_refused(tmp_path, monkeypatch):
    path = tmp_path / "maps"
    write_frame_stack(path, [(0, MAP)])
    whole = path.read_bytes()
    for length in range(len(whole)):
        path.write_bytes(whole[:length])
        with pytest.raises(InputError, match="cut off"):
            FrameStack(path)
    path.write_bytes(whole[:12] + b"?" + whole[13:])
    with pytest.raises(InputError, match="frame 0 is damaged"):
        FrameStack(path)[0]
    monkeypatch.setattr(frame_stack, "FORMAT_VERSION", 0)
    with pytest.raises(InputError, match="format version 1"):
        FrameStack(path)

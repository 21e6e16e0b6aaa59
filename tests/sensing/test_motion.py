import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from statsmodels.stats.diagnostic import acorr_ljungbox

from benchmarks.plain_motion import plain_instances, plain_masks
from pipeline_lib.formats.frame_stack import FrameStack, write_frame_stack
from pipeline_lib.sensing.instances import find_instances, refine
from pipeline_lib.sensing.motion import MotionDetector, write_dynamic_masks
from pipeline_lib.sensing.motion_ljung_box import difference_sequences, ljung_box
from pipeline_lib.sensing.motion_settings import Motion
from pipeline_lib.sensing.tracking import Window

DEFAULT, PAPER = Motion(), Motion(test="ljung_box")
BOTH = pytest.mark.parametrize("settings", [DEFAULT, PAPER], ids=lambda settings: settings.test)
SMALL_MAPS = arrays(np.uint8, st.tuples(st.integers(1, 9), st.integers(1, 9)), elements=st.integers(0, 2))


def drawn(*boxes, shape=(60, 400)):
    """Boxes are (class, top, left, height, width); later ones cover earlier ones."""
    class_map = np.zeros(shape, np.uint8)
    for index, top, left, height, width in boxes:
        class_map[top : top + height, max(left, 0) : max(left + width, 0)] = index
    return class_map


def flickering(class_map, share, random):
    outline = cv2.erode(class_map, None) != class_map
    return np.where(outline & (random.random(class_map.shape) < share), 0, class_map)


def masks_of(maps, settings=DEFAULT, model_window=None):
    detector = MotionDetector(settings, model_window)
    done = [pair for frame, class_map in enumerate(maps) for pair in detector.step(frame, class_map)]
    frames, masks = zip(*done, *detector.flush(), strict=True)
    assert frames == tuple(range(len(maps)))
    return np.array(masks)


def tracks_of(maps, length=16):
    window = Window(length, maps[0].shape, speck_ratio=0.1)
    for class_map in maps:
        window.push(class_map)
    return window.tracks()


@given(SMALL_MAPS, st.sampled_from([0, 0.1, 0.5]))
def test_instances_are_those_of_scipy_and_a_plain_refinement(class_map, speck_ratio):
    found = find_instances(class_map, speck_ratio)
    labels = found.labels().reshape(class_map.shape)
    plain = plain_instances(class_map, speck_ratio)
    assert len(found) == len(plain) + 1
    for instance in plain:
        label = labels[instance.mask][0]
        np.testing.assert_array_equal(labels == label, instance.mask)
        assert (found.classes[label], found.areas_px[label]) == (instance.class_index, instance.area_px)
        assert found.centres_px[label] == pytest.approx(instance.centre_px @ [1j, 1])


def test_refinement_stops_at_one_instance_of_each_class():
    kept = refine(np.array([1, 1, 1, 2]), np.array([1, 10_000, 100, 1]), speck_ratio=0.99)
    assert kept.tolist() == [False, True, False, True]


@given(arrays(float, st.integers(6, 30), elements=st.integers(0, 5000)).filter(np.ptp), st.integers(1, 4))
def test_ljung_box_agrees_with_statsmodels(sequence, lags):
    expected = acorr_ljungbox(sequence, lags=[lags])["lb_stat"].item()
    assert ljung_box(sequence[:, None], lags).item() == pytest.approx(expected)


def test_eq_12_counts_pixels_gained_and_lost():
    tracks = tracks_of([drawn((1, 0, frame, 10, 5)) for frame in range(8)])
    assert difference_sequences(tracks)[:, 1].tolist() == [20, 40, 60, 80, 100, 100, 100]


@pytest.mark.parametrize("seed", range(4))
def test_the_papers_masks_equal_a_plain_version_in_a_crowd(seed):
    random = np.random.default_rng(seed)
    starts, speeds = random.uniform(0, 100, 12), random.choice([0, 0, 0.5, -1, 2, 9], 12)
    tops, sizes = random.integers(0, 30, 12), random.integers(2, 12, (12, 2))
    maps = []
    for frame in range(24):
        lefts = (starts + frame * speeds).astype(int)
        boxes = [(1 + n % 3, tops[n], lefts[n], *sizes[n]) for n in range(12)]
        maps.append(flickering(drawn(*boxes, shape=(40, 120)), 0.1, random))
    masks = masks_of(maps, PAPER)
    assert masks.any()
    np.testing.assert_array_equal(masks, list(plain_masks(maps, PAPER)))


@pytest.mark.parametrize("order", [1, -1], ids=["merge", "split"])
def test_objects_share_a_track_while_their_meeting_is_in_the_window(order):
    maps = [drawn((1, 0, 100, 9, 9), (1, 0, 70 + frame, 9, 9), (1, 30, 0, 9, 9)) for frame in range(24)]
    assert tracks_of(maps[8:][::order]).areas_px.shape[1] == 1 + 2
    assert tracks_of(maps[::-1]).areas_px.shape[1] == 1 + 3


@BOTH
def test_a_vehicle_stays_masked_while_a_beam_splits_it(settings):
    maps = np.array([drawn((1, 20, 2 * frame, 10, 24), (2, 0, 40, 60, 4)) for frame in range(32)])
    np.testing.assert_array_equal(masks_of(maps, settings), maps == 1)


@BOTH
def test_an_entry_that_renumbers_the_instances_leaves_the_parked_one_static(settings):
    parked = (1, 40, 50, 10, 10)
    maps = np.array([drawn(parked, (1, 5, 2 * frame - 50, 10, 10)) for frame in range(40)])
    masks = masks_of(maps, settings)
    assert not masks[:, 40:].any()
    np.testing.assert_array_equal(masks[26:, :40], maps[26:, :40] == 1)


@BOTH
@pytest.mark.parametrize("boxes", [[], [(1, 5, 5, 9, 9)], [(1, 0, 0, 60, 400)]], ids=["empty", "box", "full"])
def test_a_constant_sequence_is_static(settings, boxes):
    with np.errstate(all="raise"):
        assert not masks_of([drawn(*boxes)] * 18, settings).any()


@pytest.mark.parametrize("share", [0.02, 0.2, 0.5])
def test_noisy_static_objects_fool_the_papers_test_but_not_the_default(share):
    random = np.random.default_rng(0)
    boxes = [(1, top, left, 8 + top // 3, 12) for top in (2, 15, 35) for left in range(2, 390, 16)]
    maps = np.array([flickering(drawn(*boxes), share, random) for _ in range(64)])
    assert masks_of(maps).sum() < 0.001 * np.count_nonzero(maps)
    assert 0.08 < masks_of(maps, PAPER).sum() / np.count_nonzero(maps) < 0.25


def test_an_outline_that_is_redrawn_once_or_twice_is_static():
    maps = [drawn((1, 5, 5, 20 + 2 * (frame > 18), 20 + 3 * (frame > 23))) for frame in range(40)]
    assert not masks_of(maps).any()


def test_a_speck_that_creeps_over_a_static_object_does_not_move_it():
    maps = [drawn((1, 5, 5, 20, 20), (2, 10, 6, 1, frame), (2, 30, 50, 20, 20)) for frame in range(18)]
    assert not masks_of(maps).any()


def test_the_papers_test_misses_an_object_that_clears_its_footprint():
    maps = np.array([drawn((1, 5, 12 * frame, 10, 10)) for frame in range(20)])
    assert not masks_of(maps, PAPER).any()
    np.testing.assert_array_equal(masks_of(maps), maps == 1)


@pytest.mark.parametrize("speed_px", [0.34, 0.5, 1, 1.5, 2, 2.3, 3, 5, 10, 19])
@pytest.mark.parametrize("length_px", [5, 10, 30])
def test_the_default_finds_every_speed(speed_px, length_px):
    maps = np.array([drawn((1, 5, int(speed_px * frame), 10, length_px)) for frame in range(20)])
    np.testing.assert_array_equal(masks_of(maps), maps == 1)


def test_the_default_finds_a_noisy_mover_but_not_what_it_passes_over():
    random = np.random.default_rng(0)
    clean = [drawn((2, 5, 10, 40, 60), (1, 20, frame, 10, 15)) for frame in range(60)]
    maps = np.array([flickering(class_map, 0.2, random) for class_map in clean])
    masks = masks_of(maps)
    assert masks[maps == 1].mean() > 0.99 and not masks[maps == 2].any()


@BOTH
def test_a_vehicle_that_parks_leaves_the_mask_within_a_window(settings):
    masks = masks_of([drawn((1, 5, min(frame, 20), 10, 20)) for frame in range(40)], settings)
    assert masks[20].any() and not masks[35:].any()


@BOTH
@pytest.mark.parametrize("model_window", [1, 4, 8, 16, 32])
def test_no_mask_depends_on_a_frame_after_the_first_window_that_holds_it(settings, model_window):
    moving = [drawn((1, 5, frame, 10, 20)) for frame in range(24)]
    masks = masks_of(moving, settings, model_window)
    for seen in (min(model_window, 16), 20):
        other_future = moving[:seen] + [drawn((1, 30, 0, 9, 9))] * (24 - seen)
        np.testing.assert_array_equal(masks_of(other_future, settings, model_window)[:seen], masks[:seen])


@pytest.mark.parametrize(("model_window", "masked"), [(None, True), (16, True), (4, False)])
def test_the_first_frames_share_the_first_windows_verdict(model_window, masked):
    maps = [drawn((1, 5, max(frame, 6), 10, 20)) for frame in range(16)]
    assert masks_of(maps, DEFAULT, model_window)[0].any() == masked


@pytest.mark.parametrize("window", [3, 4, 6, 9, 40])
def test_other_window_lengths(window):
    maps = np.array([drawn((1, 5, frame, 10, 20), (2, 30, 5, 9, 9)) for frame in range(45)])
    np.testing.assert_array_equal(masks_of(maps, Motion(window=window)), maps == 1)


def test_hundreds_of_instances():
    maps = np.zeros((16, 60, 400), np.uint8)
    maps[:, :40:2, ::2] = 1
    for frame in range(16):
        maps[frame, 45:, frame : frame + 20] = 2
    np.testing.assert_array_equal(masks_of(maps), maps == 2)


def test_a_gap_in_the_frame_numbers_starts_afresh(tmp_path):
    frames = [*range(3, 23), *range(100, 108)]
    maps = {frame: drawn((1, 5, frame, 10, 20), (2, 30, 5 + 4 * (frame > 50), 9, 9)) for frame in frames}
    write_frame_stack(tmp_path / "maps", maps.items())
    write_dynamic_masks(tmp_path / "maps", PAPER, tmp_path / "masks")
    masks = FrameStack(tmp_path / "masks")
    assert (masks.frames, masks.dtype) == (frames, bool)
    for frame in frames:
        np.testing.assert_array_equal(masks[frame], maps[frame] == 1)

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from pipeline_lib.errors import InputError
from pipeline_lib.formats import images
from pipeline_lib.formats.images import image_size, read_image, read_mask, write_png

CLASSES = ("floor", "arm", "vehicle")
LABELS = np.array([[0, 1, 2], [2, 0, 0]], np.uint8)
COLOURS = np.array([(0, 0, 0), (250, 10, 20), (5, 200, 90)], np.uint8)
BY_COLOUR = dict(zip(CLASSES, map(tuple, COLOURS.tolist()), strict=True))
PICTURE = np.random.default_rng(0).integers(256, size=(6, 9, 3), dtype=np.uint8)


def save(path, pixels, alpha=False):
    if pixels.ndim == 3:
        pixels = cv2.cvtColor(pixels, cv2.COLOR_RGB2BGRA if alpha else cv2.COLOR_RGB2BGR)
    assert cv2.imwrite(str(path), pixels)
    return path


def sixteen_bit(pixels):
    return pixels.astype(np.uint16) * 257


def grey_as_rgb(levels):
    return np.dstack([levels] * 3)


@pytest.mark.parametrize("suffix", ["png", "tif"])
@pytest.mark.parametrize("alpha", [False, True])
@pytest.mark.parametrize("depth", [np.asarray, sixteen_bit])
def test_every_depth_and_alpha_gives_the_same_rgb(tmp_path, suffix, alpha, depth):
    path = save(tmp_path / f"0001.{suffix}", depth(PICTURE), alpha)
    np.testing.assert_array_equal(read_image(path), PICTURE)
    assert image_size(path) == (9, 6)


@pytest.mark.parametrize("depth", [np.asarray, sixteen_bit])
def test_grey_images_become_rgb(tmp_path, depth):
    path = save(tmp_path / "a.png", depth(PICTURE[..., 0]))
    np.testing.assert_array_equal(read_image(path), grey_as_rgb(PICTURE[..., 0]))


def test_jpeg_is_an_image_but_no_mask(tmp_path):
    path = save(tmp_path / "a.jpg", np.full((16, 16, 3), (200, 100, 30), np.uint8))
    np.testing.assert_allclose(read_image(path)[0, 0], (200, 100, 30), atol=3)
    with pytest.raises(InputError, match="JPEG blurs"):
        read_mask(path, {}, CLASSES)


def test_written_images_and_masks_read_back(tmp_path):
    write_png(tmp_path / "new" / "image.png", PICTURE)
    write_png(tmp_path / "mask.png", LABELS)
    np.testing.assert_array_equal(read_image(tmp_path / "new" / "image.png"), PICTURE)
    np.testing.assert_array_equal(read_mask(tmp_path / "mask.png", {}, CLASSES), LABELS)


@pytest.mark.parametrize("alpha", [False, True])
@pytest.mark.parametrize(
    ("pixels", "values"),
    [
        (LABELS * 100, {"vehicle": 200, "floor": 0, "arm": 100}),
        (LABELS.astype(np.uint16) * 1000, {"floor": 0, "arm": 1000, "vehicle": 2000}),
        (sixteen_bit(LABELS), {}),
        (grey_as_rgb(LABELS), {}),
        (grey_as_rgb(LABELS).astype(np.uint16), {}),
        (COLOURS[LABELS], BY_COLOUR),
        (sixteen_bit(COLOURS[LABELS]), BY_COLOUR),
        (np.uint16([0, 256, 65503])[LABELS], {"floor": 0, "arm": 1, "vehicle": 255}),  # from half floats
    ],
)
def test_grey_and_colour_masks(tmp_path, pixels, values, alpha):
    np.testing.assert_array_equal(read_mask(save(tmp_path / "a.png", pixels, alpha), values, CLASSES), LABELS)


@pytest.mark.parametrize("values", [{}, BY_COLOUR])
def test_palette_masks_by_index_or_by_colour(tmp_path, values):
    image = Image.fromarray(LABELS)
    image.putpalette(COLOURS.tobytes())
    image.save(tmp_path / "a.png")
    np.testing.assert_array_equal(read_mask(tmp_path / "a.png", values, CLASSES), LABELS)


def test_two_class_masks_may_have_one_bit(tmp_path):
    Image.fromarray(LABELS > 0).save(tmp_path / "a.png")
    np.testing.assert_array_equal(read_mask(tmp_path / "a.png", {}, CLASSES), LABELS > 0)


@pytest.mark.parametrize(
    ("pixels", "values", "message"),
    [
        (LABELS * 2, {}, "value 4 at x=2, y=0"),
        (LABELS.astype(np.uint16) * 9, {}, "value 9 at x=1, y=0"),
        (COLOURS[LABELS], {}, r"value \(5, 200, 90\)"),
        (LABELS, {"floor": 0, "forklift": 1}, "class 'forklift'"),
        (LABELS, {"floor": 0, "arm": 0}, "two classes one value"),
    ],
)
def test_unknown_values_and_classes_are_named(tmp_path, pixels, values, message):
    with pytest.raises(InputError, match=message):
        read_mask(save(tmp_path / "a.png", pixels), values, CLASSES)


@pytest.mark.parametrize("suffix", ["png", "jpg"])
def test_a_file_cut_at_any_byte_is_refused_or_still_whole(tmp_path, suffix):
    path = save(tmp_path / f"a.{suffix}", PICTURE)
    whole, expected = path.read_bytes(), read_image(path)
    refused = 0
    for length in range(len(whole)):
        path.write_bytes(whole[:length])
        try:
            np.testing.assert_array_equal(read_image(path), expected)
        except InputError:
            refused += 1
    assert refused > 0.85 * len(whole)


@given(place=st.floats(0, 1, exclude_max=True), change=st.integers(1, 255))
def test_a_damaged_mask_is_never_misread(tmp_path_factory, place, change):
    path = save(tmp_path_factory.mktemp("mask") / "a.png", LABELS)
    damaged = bytearray(path.read_bytes())
    damaged[int(place * len(damaged))] ^= change
    path.write_bytes(damaged)
    try:
        np.testing.assert_array_equal(read_mask(path, {}, CLASSES), LABELS)
    except InputError as error:
        assert "a.png" in str(error)


def test_oversized_and_floating_point_images_are_refused(tmp_path, monkeypatch):
    with pytest.raises(InputError, match="32-bit"):
        read_image(save(tmp_path / "a.tif", np.ones((2, 2), np.float32)))
    monkeypatch.setattr(images, "MAX_PIXELS", 50)
    with pytest.raises(InputError, match="over 50 pixels"):
        image_size(save(tmp_path / "a.png", PICTURE))

"""Camera frames and class masks, as renderers and labelling tools write them."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from pipeline_lib.errors import InputError
from pipeline_lib.formats.site_description import MaskValue

FORMATS = ("PNG", "JPEG", "TIFF", "BMP", "WEBP", "TGA")
MAX_PIXELS = 64_000_000
SIXTEEN_BIT_STEP = 257  # 65535 / 255
HALF_FLOAT_ERROR = 2**-10  # Blender saves full red in 16 bits as 65503


def image_size(path: Path) -> tuple[int, int]:
    """Width and height, from the header alone."""
    with _opened(path) as image:
        return image.size


def read_image(path: Path) -> NDArray[np.uint8]:
    """8-bit RGB of shape (height, width, 3). Alpha is dropped."""
    _verify(path)
    with _opened(path) as image:
        if image.mode.startswith("I;16"):  # Pillow would clip these levels, not scale them
            return np.repeat((np.asarray(image) >> 8).astype(np.uint8)[..., None], 3, axis=2)
        return np.asarray(image if image.mode == "RGB" else image.convert("RGB"))


def read_mask(path: Path, mask_values: Mapping[str, MaskValue], classes: Sequence[str]) -> NDArray[np.uint8]:
    """Each pixel's index in `classes`, shape (height, width).

    `mask_values` gives each class's grey level, palette index or colour; if empty, that is its index.
    """
    for name in mask_values:
        if name not in classes:
            raise InputError(
                path,
                f"the site's mask_values names the class {name!r}, which is not one of {', '.join(classes)}",
                "Correct the name, or add it to segmentation.classes",
            )
    named = mask_values or {name: index for index, name in enumerate(classes)}
    class_of = {value: classes.index(name) for name, value in named.items()}
    if len(class_of) < len(named):
        raise InputError(path, "the site's mask_values gives two classes one value", "Give each its own")

    codes, spellings = _mask_codes(path)
    table = np.zeros(max(spellings) + 1, np.uint8)
    for code, values in spellings.items():
        known = [class_of[value] for value in values if value in class_of]
        if not known:
            row, column = np.argwhere(codes == code)[0]
            raise InputError(
                path,
                f"the mask value {values[0]} at x={column}, y={row} belongs to no class",
                "List it under mask_values in site.yaml, or save the masks without anti-aliasing, "
                "dither or a view transform",
            )
        table[code] = known[0]
    return table.take(codes)


def write_png(path: Path, array: NDArray[np.uint8]) -> None:
    """Save a grey or RGB image. It is one of thousands, so the caller makes the folder atomic instead."""
    path.parent.mkdir(parents=True, exist_ok=True)
    pixels = cv2.cvtColor(array, cv2.COLOR_RGB2BGR) if array.ndim == 3 else array
    path.write_bytes(cv2.imencode(".png", pixels)[1].tobytes())


@contextmanager
def _opened(path: Path) -> Iterator[Image.Image]:
    too_large = InputError(path, f"the image has over {MAX_PIXELS:,} pixels", "Scale it down")
    try:
        with Image.open(path, formats=FORMATS) as image:
            if image.width * image.height > MAX_PIXELS:
                raise too_large
            if image.mode in ("I", "F"):
                raise InputError(path, "the image has 32-bit samples", "Save it with 8 or 16 bits")
            yield image
    except Image.DecompressionBombError:
        raise too_large from None
    except Image.UnidentifiedImageError:
        raise InputError(
            path, f"the file is cut off, or is none of {', '.join(FORMATS)}", "Save it again as PNG"
        ) from None
    except (OSError, SyntaxError, ValueError, IndexError) as error:
        raise InputError(path, f"the image cannot be read ({error})", "Copy or render it again") from None


def _verify(path: Path) -> None:
    """Pillow checks a PNG's checksums only when asked, and cannot then decode it."""
    with _opened(path) as image:
        image.verify()


def _mask_codes(path: Path) -> tuple[NDArray, dict[int, list[MaskValue]]]:
    """A small number per pixel, and for each number in use the ways that `mask_values` may spell it."""
    _verify(path)
    with _opened(path) as image:
        if image.format in ("JPEG", "MPO"):
            raise InputError(path, "JPEG blurs the classes of a mask", "Save the masks as PNG")
        pixels = np.asarray(image)
        if image.mode == "P":
            palette = np.resize(image.getpalette() or 0, (256, 3)).tolist()
            return pixels, {index: [index, tuple(palette[index])] for index in _used(pixels)}
        if pixels.ndim == 3 and image.format in ("PNG", "TIFF"):  # Pillow keeps 8 bits of 16-bit colour
            decoded = cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_COLOR_RGB | cv2.IMREAD_ANYDEPTH)
            if decoded is None:
                raise OSError("it is damaged or cut off")
            pixels = decoded
    deep = pixels.itemsize == 2
    if pixels.ndim == 2:
        return pixels.astype(np.intp), {level: _spellings([level] * 3, deep) for level in _used(pixels)}
    packed = pixels[..., :3].astype(np.int64) @ np.array([1 << 32, 1 << 16, 1])
    colours, codes = np.unique(packed, return_inverse=True)
    channels = (colours[:, None] >> np.array([32, 16, 0])) & 0xFFFF
    return codes, {code: _spellings(colour, deep) for code, colour in enumerate(channels.tolist())}


def _used(levels: NDArray) -> list[int]:
    return np.flatnonzero(np.bincount(levels.ravel())).tolist()


def _spellings(colour: list[int], deep: bool) -> list[MaskValue]:
    """A colour, its level if it is grey, and in a 16-bit image the 8-bit value that it stands for."""
    red, green, blue = colour
    values: list[MaskValue] = [red, (red, green, blue)] if red == green == blue else [(red, green, blue)]
    if deep:
        levels = np.rint(np.divide(colour, SIXTEEN_BIT_STEP)).astype(int)
        exact = levels * SIXTEEN_BIT_STEP
        if (abs(colour - exact) <= np.ceil(exact * HALF_FLOAT_ERROR)).all():
            values += _spellings(levels.tolist(), deep=False)
    return values

import math
from itertools import product

import cv2
import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from pipeline_lib.sensing.segment_thinning import HELD_LEVELS, LEVELS_PER_STEP, fill_in, fitting_step


def plain_fill_in(samples, image, step, last_map):
    classes = np.zeros(image.shape[:2], np.uint8)
    for y, x in np.ndindex(classes.shape):
        offers = []
        for row, column in product((y // step, y // step + 1), (x // step, x // step + 1)):
            misfit = round(LEVELS_PER_STEP * math.hypot(y / step - row, x / step - column))
            row, column = min(row, samples.shape[0] - 1), min(column, samples.shape[1] - 1)
            misfit += np.abs(image[y, x].astype(int) - image[row * step, column * step]).sum()
            held = last_map is not None and samples[row, column] == last_map[y, x]
            offers.append((misfit - HELD_LEVELS * held, samples[row, column]))
        classes[y, x] = min(offers)[1]
    return classes


@given(
    shape=st.tuples(st.integers(1, 13), st.integers(1, 13)),
    step=st.integers(1, 5),
    levels=st.sampled_from([8, 256]),
    remembers=st.booleans(),
    seed=st.integers(0, 99),
)
def test_filling_in_equals_a_search_pixel_by_pixel(shape, step, levels, remembers, seed):
    random = np.random.default_rng(seed)
    image = random.integers(levels, size=(*shape, 3), dtype=np.uint8)
    truth, last_map = random.choice(np.uint8([0, 0, 0, 0, 1, 254]), (2, *shape))
    samples, last_map = truth[::step, ::step].copy(), last_map if remembers else None
    expected = samples if step == 1 else plain_fill_in(samples, image, step, last_map)
    np.testing.assert_array_equal(fill_in(samples, image, step, last_map), expected)


def test_edges_between_samples_are_found_to_the_pixel():
    truth = cv2.rectangle(np.zeros((20, 25), np.uint8), (4, 5), (16, 13), 1, cv2.FILLED)
    image = np.uint8([(120, 120, 120), (200, 90, 30)])[truth]
    np.testing.assert_array_equal(fill_in(truth[::3, ::3].copy(), image, 3), truth)


def test_the_step_is_the_least_that_fits():
    assert [fitting_step(side_px) for side_px in (360, 512, 513, 1080)] == [1, 1, 2, 3]

import math

import numpy as np
import pytest
import torch

from pipeline_lib.sensing.segment_scores import SegmentationScores
from pipeline_lib.sensing.segment_training import pixel_loss


def summary(classes, *frames):
    scores = SegmentationScores(classes)
    for truth, predicted in frames:
        scores.add(np.array([truth], np.uint8), np.array([predicted], np.uint8))
    return scores.summary()


def test_eq_6_is_the_mean_over_pixels_of_the_true_class_surprise():
    odds = torch.tensor([[[[3.0, 1.0]], [[1.0, 1.0]]]])  # the first class has 3/4, then 1/2
    loss = pixel_loss(odds.log(), torch.tensor([[[0, 1]]], dtype=torch.uint8))
    assert loss.item() == pytest.approx(-(math.log(3 / 4) + math.log(1 / 2)) / 2)


def test_eq_8_pools_pixels_and_eq_9_averages_over_frames():
    found = summary("ab", ([0, 0, 0, 1], [0, 0, 1, 1]), ([0, 1, 1, 1], [0, 1, 1, 1]))
    assert found["pixel_accuracy"] == 7 / 8
    assert found["miou"] == pytest.approx((2 / 3 + 1 / 2 + 1 + 1) / 4)
    assert found["class_iou"] == {"a": 3 / 4, "b": 4 / 5}


def test_an_absent_class_is_left_out_but_an_invented_one_scores_zero():
    assert summary("abc", ([0, 1], [0, 1]))["miou"] == 1
    assert summary("abc", ([0, 1], [0, 1]))["class_iou"]["c"] is None
    assert summary("abc", ([0, 0, 1], [0, 2, 1]))["miou"] == pytest.approx((1 / 2 + 1 + 0) / 3)


def test_the_most_classes_do_not_overflow():
    assert summary(range(255), ([254, 254], [254, 253]))["class_iou"][254] == 1 / 2

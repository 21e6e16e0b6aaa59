import torch

from pipeline_lib.sensing.segment_optimiser import evened_out


def test_evening_out_keeps_the_singular_vectors_and_levels_their_values():
    matrix = torch.randn(8, 40, generator=torch.Generator().manual_seed(0)) * torch.logspace(0, 2, 8)[:, None]
    left, _, right = torch.linalg.svd(matrix, full_matrices=False)
    values = left.T @ evened_out(matrix) @ right.T
    torch.testing.assert_close(values, values.diag().diag(), atol=1e-3, rtol=0)
    assert 0.6 < values.diag().min() <= values.diag().max() < 1.25


def test_a_zero_gradient_stays_zero():
    assert not evened_out(torch.zeros(4, 9)).any()

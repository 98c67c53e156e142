import pytest
import torch

from priors.training import muon

NEEDS_GPU = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")


@pytest.mark.slow
@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=NEEDS_GPU)])
def test_step_function_matches_plain_step(monkeypatch, device):
    monkeypatch.setattr(muon, "has_fast_bfloat16", lambda device: False)
    generator = torch.Generator().manual_seed(0)
    shapes = [(8, 24), (24, 8)] * 5
    matrices, expected_matrices = ([torch.zeros(shape, device=device) for shape in shapes] for _ in range(2))
    run_step = muon.build_step_function(muon.build_muon(matrices, 0.01, 0.5), torch.device(device))
    expected_optimizer = torch.optim.Muon(expected_matrices, 0.01, 0.5, adjust_lr_fn="match_rms_adamw")
    for _ in range(4):
        for matrix, expected in zip(matrices, expected_matrices, strict=True):
            matrix.grad = expected.grad = torch.randn(matrix.shape, generator=generator).to(device)
        run_step()
        expected_optimizer.step()
    for matrix, expected in zip(matrices, expected_matrices, strict=True):
        assert (matrix - expected).norm() <= 0.03 * expected.norm()

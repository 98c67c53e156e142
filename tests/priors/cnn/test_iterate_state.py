import pytest
import torch

from priors.cnn.iterate_state import IterateState


def make_pixel(value):
    return torch.full((1, 1, 1, 1), value)


def test_planes_match_closed_form():
    state = IterateState(noise_std=0.025, known=make_pixel(False))
    state.record_iteration(make_pixel(0.1), make_pixel(0.9))
    state.advance()
    planes = state.compute_planes(make_pixel(1.2), make_pixel(0.1))
    assert planes.flatten().tolist() == pytest.approx([3 / 2, -8 / 3, -0.5, 1])


def test_previous_iterate_of_another_shape_is_ignored():
    state, x = IterateState(noise_std=None), torch.ones(1, 1, 2, 3)
    state.record_iteration(x.mT, 2 * x.mT)
    state.advance()
    assert state.compute_planes(x, make_pixel(0.1))[0, :, 0, 0].tolist() == [0, 0, 0, 2]


def test_sigma_gradient_is_finite_without_noise():
    sigma = make_pixel(0.1).requires_grad_()
    IterateState(noise_std=0.0).compute_planes(make_pixel(0.5), sigma).sum().backward()
    assert sigma.grad.isfinite().all()

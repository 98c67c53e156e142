import numpy as np
import pytest
import torch
from skimage.restoration import denoise_tv_chambolle
from support import add_noise, draw_uniform, to_batch

import pnp


@pytest.mark.slow
@pytest.mark.parametrize("dtype", [torch.float32, torch.float64], ids=["compiled", "torch"])
def test_tv_prox_matches_scikit_image(photo, dtype):
    y = add_noise(photo, 0.1)
    expected = denoise_tv_chambolle(y.astype(float), weight=0.08, eps=0, max_num_iter=5000)
    actual = pnp.prior("tv", tolerance=1e-6).prior.prox(to_batch(y, dtype), 0.08)
    np.testing.assert_allclose(actual[0, 0], expected, atol=1e-3)


@pytest.mark.slow
@pytest.mark.parametrize("shape", [(20,), (4, 5, 6)])
def test_tv_prox_matches_scikit_image_in_other_dimensions(shape):
    y = draw_uniform(*shape)
    filter_gain = (2 / len(shape)) ** 0.5
    expected = denoise_tv_chambolle(y, weight=0.08 * filter_gain, eps=0, max_num_iter=1000)
    actual = pnp.prior("tv", tolerance=1e-5).prior.prox(torch.tensor(y, dtype=torch.float32)[None, None], 0.08)
    np.testing.assert_allclose(actual[0, 0], expected, atol=1e-3)


@pytest.mark.slow
@pytest.mark.parametrize("radial", ["all", "directions"])
def test_compiled_tv_matches_torch_in_color(color_photo, radial):
    prior, y = pnp.prior("tv", radial=radial, tolerance=1e-6).prior, to_batch(add_noise(color_photo, 0.1))
    np.testing.assert_allclose(prior.denoise(y.float(), 0.1), prior.denoise(y, 0.1), atol=1e-3)


@pytest.mark.slow
@pytest.mark.parametrize("radial", ["all", "directions"])
def test_warm_prox_converges_to_prox(color_photo, radial):
    prior, y = pnp.prior("tv", radial=radial, tolerance=1e-6).prior, to_batch(add_noise(color_photo, 0.1))
    form = prior.form(y.float())
    for _ in range(100):
        x, variation = form.warm_prox(y.float(), 0.05)
    np.testing.assert_allclose(x, prior.prox(y, 0.05), atol=1e-3)
    assert variation == pytest.approx(form.penalty.value(form.filters.forward(x)).item(), rel=1e-4)


@pytest.mark.slow
@pytest.mark.parametrize("settings", [{}, {"radial": "directions"}, {"brightness": 0.3}])
def test_differentiable_warm_prox_matches_compiled(settings):
    prior, y = pnp.prior("tv", **settings).prior, torch.tensor(draw_uniform(2, 3, 6, 7), dtype=torch.float32)
    compiled, differentiable = prior.form(y), prior.form(y)
    for v in (y, y.flip(-1)):
        expected, actual = compiled.warm_prox(v, 0.1), differentiable.warm_prox(v.clone().requires_grad_(), 0.1)
        assert actual[0].requires_grad
        torch.testing.assert_close(actual, expected, atol=1e-5, rtol=1e-5, check_dtype=False)


@pytest.mark.parametrize("radial", ["all", "none"])
def test_quadratic_prox_is_stationary_in_3d(radial):
    prior, y = pnp.prior("l2", radial=radial).prior, torch.from_numpy(draw_uniform(1, 2, 3, 4, 5))
    form, x = prior.form(y), prior.prox(y, 0.3).requires_grad_()
    objective = 0.5 * (x - y).square().sum() + 0.3 * form.penalty.value(form.filters.forward(x))
    np.testing.assert_allclose(torch.autograd.grad(objective, x)[0], 0, atol=1e-12)

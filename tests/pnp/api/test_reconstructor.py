import numpy as np
import pytest
import torch
from support import add_noise, build_task_operator, draw_uniform, to_batch

import pnp
from pnp.config.registry import PRIORS
from pnp.config.solvers import find_compatible_solvers

slow = pytest.mark.slow
DIFFERENTIABLE_PRIORS = [name for name in PRIORS.list_names() if name != "bm3d"]


def measure_batch(op, photo, count=1, sigma=0.03):
    height, width = op.shape
    x = torch.cat([to_batch(photo[10 + 5 * index :, 18:][:height, :width]) for index in range(count)])
    y = op.forward(x)
    return x, y + sigma * torch.randn(y.shape, dtype=y.dtype, generator=torch.Generator().manual_seed(0))


def assert_matches_finite_difference(function, value, step=1e-7):
    """Compare the derivative of a random projection of `function` along a random direction."""
    generator = torch.Generator().manual_seed(1)
    value = value.detach().requires_grad_()
    output = function(value)
    projection = torch.randn(output.shape, dtype=output.dtype, generator=generator)
    direction = torch.randn(value.shape, dtype=value.dtype, generator=generator)
    (gradient,) = torch.autograd.grad(output, value, projection)
    with torch.no_grad():
        difference = (function(value + step * direction) - function(value - step * direction)) / (2 * step)
    expected = (projection.conj() * difference).real.sum().item()
    assert abs(expected) > 1e-3
    assert (gradient.conj() * direction).real.sum().item() == pytest.approx(expected, rel=1e-3)


@slow
@pytest.mark.parametrize("name", DIFFERENTIABLE_PRIORS)
def test_measurement_gradient_in_every_solver(name, photo):
    op = pnp.SinglePixel((8, 8), 0.5)
    prior = {"name": name, "adapt": 0} if name == "dictionary" else name
    for solver in find_compatible_solvers(pnp.prior(name).prior, op.kind, op):
        model = pnp.build_reconstructor(op, prior=prior, solver=solver, iterations=2)
        assert_matches_finite_difference(lambda y, model=model: model(y, sigma=0.03), measure_batch(op, photo)[1])


@slow
@pytest.mark.parametrize("task", ["deblur", "superres", "inpaint", "ct", "mri"])
def test_measurement_gradient_of_default_method(task, photo):
    op = build_task_operator(task, (12, 12))
    model = pnp.build_reconstructor(op, iterations=2)
    assert_matches_finite_difference(lambda y: model(y, sigma=0.03), measure_batch(op, photo)[1], step=1e-6)


@slow
@pytest.mark.parametrize("boundary", ["periodic", "unknown"])
def test_kernel_gradient(boundary, photo):
    op = pnp.Blur((12, 12), draw_uniform(3, 3), boundary)
    model, y = pnp.build_reconstructor(op, "wavelet", iterations=3), measure_batch(op, photo)[1]
    kernel = op.parameters["kernel"].double()
    assert_matches_finite_difference(lambda kernel: model(y, 0.03, op=op.with_parameters(kernel=kernel)), kernel, 1e-6)


class Illumination(pnp.Operator):
    def __init__(self, field):
        super().__init__(field.shape)
        self.field = field

    def forward(self, x):
        return x * self.field.to(x)


@slow
@pytest.mark.parametrize(
    ("build_operator", "shape"), [(Illumination, (6, 6)), (lambda matrix: pnp.Matrix(matrix, (6, 6)), (20, 36))]
)
def test_gradient_of_parameter_that_changes_gain(build_operator, shape, photo):
    parameter = torch.from_numpy(0.5 + draw_uniform(*shape))
    y = measure_batch(build_operator(parameter), photo)[1]

    def reconstruct(value):
        return pnp.build_reconstructor(build_operator(value), "l2", iterations=1)(y, 0.1)

    assert_matches_finite_difference(reconstruct, parameter, step=1e-4)


def test_gain_follows_trained_parameter(photo):
    op = Illumination(torch.nn.Parameter(torch.ones(8, 8)))
    model = pnp.build_reconstructor(op, "l2")
    model(measure_batch(op, photo)[1], 0.1)
    op.field.data.mul_(5)
    y = measure_batch(op, photo)[1]
    torch.testing.assert_close(model(y, 0.1), pnp.build_reconstructor(Illumination(op.field.detach()), "l2")(y, 0.1))


@pytest.mark.parametrize(
    "op", [pnp.Blur((8, 8), np.ones((3, 3))), Illumination(torch.ones(8, 8))], ids=["blur", "user"]
)
def test_training_follows_inference_mode(op, photo):
    model = pnp.build_reconstructor(op, "l2", iterations=1)
    with torch.inference_mode():
        y = measure_batch(op, photo)[1]
        expected = model(y, 0.1)
    y = y.clone().requires_grad_()
    image = model(y, 0.1)
    image.sum().backward()
    torch.testing.assert_close(image, expected)
    assert y.grad.mean().item() == pytest.approx(1, rel=0.1)  # a constant offset passes through


@slow
def test_gradient_for_complex_volume():
    class Transform(pnp.Operator):
        def forward(self, x):
            return torch.fft.fftn(x, dim=(2, 3, 4), norm="ortho")[..., ::2]

    op = Transform(pnp.Space((4, 5, 6), dtype=complex))
    x = torch.randn(2, 1, 4, 5, 6, dtype=torch.complex128, generator=torch.Generator().manual_seed(0))
    model = pnp.build_reconstructor(op, "tv", iterations=3)
    assert_matches_finite_difference(lambda y: model(y, 0.1), op.forward(x), step=1e-6)


@slow
def test_training_lowers_loss(photo):
    op = build_task_operator("deblur", (24, 24))
    x, y = (values.float() for values in measure_batch(op, photo, count=2))
    model = pnp.build_reconstructor(op, "cnn", iterations=3)
    optimizer = torch.optim.Adam(model.parameters(), 1e-4)
    losses = []
    for _ in range(4):
        loss = (model(y, sigma=0.03) - x).square().mean()
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        losses.append(loss.item())
    assert losses[-1] < 0.95 * losses[0]


@slow
@pytest.mark.parametrize("method", ["tv", "cnn"])
def test_result_equals_restore(method, photo):
    op = build_task_operator("deblur", photo.shape)
    y = add_noise(op(photo), 0.02)
    with torch.no_grad():
        image = pnp.build_reconstructor(op, method)(to_batch(y, torch.float32), sigma=0.02)
    np.testing.assert_allclose(image[0, 0], pnp.restore(y, op, method, sigma=0.02, scale=1).image, atol=2e-3)


@pytest.mark.parametrize("sigma", [0.03, torch.tensor([0.02, 0.05])])
def test_batch_equals_single_images(sigma, photo):
    op = pnp.SinglePixel((12, 12), 0.5)
    model, y = pnp.build_reconstructor(op, prior="wavelet", solver="vamp"), measure_batch(op, photo, count=2)[1]
    sigmas = torch.as_tensor(sigma, dtype=torch.float64).expand(2)
    expected = torch.cat([model(item, value) for item, value in zip(y.split(1), sigmas, strict=True)])
    torch.testing.assert_close(model(y, sigma), expected)


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16, torch.float32, torch.float64])
def test_result_has_input_dtype(dtype, photo):
    op = build_task_operator("deblur", (12, 12))
    model, y = pnp.build_reconstructor(op, "l2"), measure_batch(op, photo)[1]
    image = model(y.to(dtype), sigma=0.03)
    assert image.dtype == dtype
    torch.testing.assert_close(image.double(), model(y, sigma=0.03), atol=0.02, rtol=0)


def test_numpy_denoiser_rejects_gradient():
    model = pnp.build_reconstructor(pnp.Identity((8, 8)), prior=pnp.from_denoiser(lambda x, sigma: x))
    with pytest.raises(pnp.InputError, match="not differentiable"):
        model(to_batch(np.tri(8)).requires_grad_(), sigma=0.1)


@pytest.mark.parametrize(
    ("y", "sigma", "message"),
    [
        (np.tri(8), 0.1, "floating-point tensor, not ndarray"),
        (torch.zeros(8, 8), 0.1, r"real \(batch, channel, 8, 8\)"),
        (torch.full((1, 1, 8, 8), torch.nan), 0.1, "NaN"),
        (torch.zeros(1, 1, 8, 8), -1, "0 or more"),
        (torch.zeros(3, 1, 8, 8), torch.ones(2), "each of 3 images"),
    ],
)
def test_invalid_input_raises(y, sigma, message):
    with pytest.raises(pnp.InputError, match=message):
        pnp.build_reconstructor(pnp.Identity((8, 8)), "l2")(y, sigma)

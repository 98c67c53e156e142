import numpy as np
import pytest
import torch
from support import draw_uniform

import pnp


class Recorder:
    """A denoiser that halves its input, records its arguments, and accepts only some channel counts."""

    def __init__(self, channels=(1, 3)):
        self.channels = channels
        self.calls = []

    def __call__(self, x, sigma):
        self.calls.append((type(x), tuple(x.shape), type(sigma)))
        assert (x.shape[1] if isinstance(x, torch.Tensor) else np.atleast_3d(x).shape[2]) in self.channels
        return x / 2


class Network(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.gain = torch.nn.Parameter(torch.tensor(2.0, dtype=torch.float64))

    def forward(self, x, sigma):
        return x / (1 + self.gain * sigma**2)


def test_function_receives_requested_array_type(color_photo):
    recorder = Recorder()

    class Module(torch.nn.Module):
        def forward(self, x, sigma):
            return recorder(x, sigma)

    for arguments in ([recorder], [recorder, "torch"], [Module()]):
        prior = pnp.from_denoiser(*arguments, channels=(1, 3))
        np.testing.assert_allclose(prior.denoise(color_photo, 0.1), color_photo / 2)
    assert recorder.calls == [(np.ndarray, (33, 39, 3), float), *[(torch.Tensor, (1, 3, 33, 39), float)] * 2]


def test_wrong_output_shape_is_rejected(color_photo):
    with pytest.raises(pnp.InputError, match="returned shape"):
        pnp.from_denoiser(lambda x, sigma: x[1:]).denoise(color_photo, 0.1)


@pytest.mark.parametrize(
    ("settings", "expected"), [({"grey": True}, (1,)), ({"channels": 3}, (3,)), ({"channels": [1, 3]}, (1, 3))]
)
def test_declared_channels_need_no_probe(settings, expected):
    recorder = Recorder()
    assert pnp.from_denoiser(recorder, **settings).prior.spec.channels == expected
    assert not recorder.calls


@pytest.mark.parametrize("settings", [{"channels": 0}, {"channels": "rgb"}, {"channels": 3, "grey": True}])
def test_invalid_channels_are_rejected(settings):
    with pytest.raises(pnp.InputError, match="channels"):
        pnp.from_denoiser(Recorder(), **settings)


@pytest.mark.parametrize("arrays", ["numpy", "torch"])
@pytest.mark.parametrize("channels", [(1,), (3,), (1, 3)])
def test_undeclared_channels_are_probed_once(arrays, channels):
    recorder = Recorder(channels)
    prior = pnp.from_denoiser(recorder, arrays)
    for shape in ((5, 6), (5, 6, 3)):
        np.testing.assert_allclose(prior.denoise(np.ones(shape), 0.1).mean(), 0.5, atol=0.2)
    assert prior.prior.spec.channels == channels
    assert [64 in shape for _, shape, _ in recorder.calls] == [True] * 2 + [False] * (len(recorder.calls) - 2)


def test_denoiser_that_fails_both_probes_receives_real_input():
    prior = pnp.from_denoiser(lambda x, sigma: x * np.full((5, 6), 0.5))
    np.testing.assert_allclose(prior.denoise(np.ones((5, 6)), 0.1), 0.5)


def test_module_is_differentiable_in_image_and_sigma():
    x = torch.tensor(draw_uniform(2, 3, 2, 2), requires_grad=True)
    sigma = torch.tensor([0.1, 0.3], dtype=torch.float64, requires_grad=True)
    assert torch.autograd.gradcheck(pnp.from_denoiser(Network(), channels=1).prior.denoise, (x, sigma), fast_mode=True)


def test_module_is_trainable():
    network = Network()
    prior = pnp.from_denoiser(network).prior
    prior.denoise(torch.ones(1, 1, 1, 1), 1.0).backward()
    assert list(prior.get_trainable_modules().values()) == [network]
    assert network.gain.grad.item() == pytest.approx(-1 / 9)


def test_numpy_function_rejects_gradient_request():
    prior = pnp.from_denoiser(Recorder()).prior
    assert not prior.spec.is_differentiable
    with pytest.raises(pnp.InputError, match="no gradient"):
        prior.denoise(torch.ones(1, 1, 4, 4, requires_grad=True), 0.1)

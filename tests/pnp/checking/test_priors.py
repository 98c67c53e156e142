"""`pnp.check` identifies each defect of a user's prior, and passes correct ones."""

import threading

import pytest
import torch
import torch.nn.functional as F
from check_reports import (
    assert_first_fault_contains,
    assert_passes_with_note,
    make_subclass,
)
from scipy.ndimage import gaussian_filter, median_filter

import pnp

pytestmark = pytest.mark.slow


def apply_box_filter(x):
    return F.avg_pool2d(F.pad(x, (1, 1, 1, 1), "replicate"), 3, 1)


def smooth_image(x, sigma):
    return x + (apply_box_filter(x) - x) * sigma**2 / (sigma**2 + 0.003)


def make_prior(denoise=smooth_image, **members):
    return make_subclass(pnp.Prior, denoise=lambda self, x, sigma: denoise(x, sigma), **members)


def smooth_normalized(x, sigma):
    minimum, maximum = x.amin((1, 2, 3), True), x.amax((1, 2, 3), True)
    return minimum + (maximum - minimum) * smooth_image((x - minimum) / (maximum - minimum), sigma)


def smooth_grayscale(x, sigma):
    return smooth_image(F.conv2d(x, torch.ones(1, 1, 1, 1, dtype=x.dtype)), sigma)


def smooth_color(x, sigma):
    red, green, blue = x.unbind(1)
    return smooth_image(torch.stack([red, green, blue], 1), sigma)


def smooth_even_size(x, sigma):
    return smooth_image(F.pixel_shuffle(F.pixel_unshuffle(x, 2), 2), sigma)


def smooth_volume(x, sigma):
    smoothed = F.avg_pool3d(F.pad(x, (1,) * 6, "replicate"), 3, 1)
    return x + (smoothed - x) * sigma**2 / (sigma**2 + 0.003)


def smooth_8bit_image(x, sigma):
    return smooth_image(x, sigma / 255)


def smooth_through_numpy(x, sigma):
    return smooth_image(torch.from_numpy(x.numpy()), sigma)


def smooth_partly_detached(x, sigma):
    return x + (smooth_image(x, sigma) - x).detach()


def smooth_grayscale_array(x, sigma):
    height, width = x.shape
    return gaussian_filter(x, 8 * sigma).reshape(height, width)


def compute_autograd_score(self, x, sigma):
    x = x.clone().requires_grad_()
    return -torch.autograd.grad(x.diff().square().sum(), x)[0]


class CountingPrior(pnp.Prior):
    call_count = 0

    def denoise(self, x, sigma):
        self.call_count += 1
        return smooth_image(x, sigma / self.call_count)


class DecayingPrior(pnp.Prior):
    iteration = 0

    def denoise(self, x, sigma):
        return smooth_image(x, sigma / (1 + self.iteration))

    def advance(self):
        self.iteration += 1


class WienerPrior(pnp.Prior):
    def __init__(self, variance):
        self.variance = variance

    def denoise(self, x, sigma):
        return 0.5 + (x - 0.5) * self.variance / (self.variance + sigma**2)


class PlanePrior(pnp.GreyPrior):
    def denoise_planes(self, planes, sigma):
        return smooth_image(planes[:, None], sigma)[:, 0]


class BlindNetwork(torch.nn.Module):
    def forward(self, x):
        return apply_box_filter(x)


class GrayscaleNetwork(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.dropout = torch.nn.Dropout()

    def forward(self, x, sigma):
        assert x.shape[1] == 1
        return smooth_image(self.dropout(x), sigma)


FAULTY_PRIORS = {
    "modifies its input": make_prior(lambda x, sigma: x.copy_(smooth_image(x, sigma))),
    "returns shape (1, 1, 30, 30)": make_prior(lambda x, sigma: F.avg_pool2d(x, 3, 1)),
    "returns shape (32, 32)": make_prior(lambda x, sigma: smooth_image(x, sigma).squeeze()),
    "returns torch.float64": make_prior(lambda x, sigma: smooth_image(x.double(), sigma)),
    "returns torch.complex64": make_prior(lambda x, sigma: torch.fft.ifft2(torch.fft.fft2(smooth_image(x, sigma)))),
    "returns a NumPy array": make_prior(lambda x, sigma: smooth_image(x, sigma).numpy()),
    "returns a tuple": make_prior(lambda x, sigma: (smooth_image(x, sigma), sigma)),
    "returns None": make_prior(lambda x, sigma: None),
    "returns its input unchanged": make_prior(lambda x, sigma: x.clone()),
    "returns the noise": make_prior(lambda x, sigma: x - smooth_image(x, sigma)),
    "returns an image in 0..255": make_prior(lambda x, sigma: 255 * smooth_image(x, sigma)),
    "ignores sigma": lambda x, sigma: median_filter(x, 3),
    "expect sigma in 0..255": make_prior(smooth_8bit_image),
    "far too strong": lambda x, sigma: gaussian_filter(x, 255 * sigma),
    "far too weak": lambda x, sigma: gaussian_filter(x, sigma),
    "does not improve the image": make_prior(lambda x, sigma: 2 * x - smooth_image(x, sigma)),
    "mixes the images of a batch": make_prior(lambda x, sigma: smooth_image(x, sigma * x.mean() / 0.4)),
    "returns NaN": make_prior(lambda x, sigma: smooth_image((x - 0.5).sqrt(), sigma)),
    "of a black image returns NaN": make_prior(smooth_normalized),
    "with 3 channel(s) fails": make_prior(smooth_grayscale),
    "of 33x39 pixels": make_prior(smooth_even_size),
    "with sigma as a tensor": make_prior(lambda x, sigma: smooth_image(x, round(sigma, 6))),
    "give results that differ": CountingPrior,
    "a solve modifies the prior": DecayingPrior,
    "cannot be pickled: PicklingError": make_prior(__init__=lambda self: setattr(self, "function", lambda x: x)),
    "cannot be pickled: TypeError": make_prior(__init__=lambda self: setattr(self, "lock", threading.Lock())),
    "score has the wrong sign": make_prior(score=lambda self, x, sigma: x - apply_box_filter(x)),
    "called as score(x, sigma)": make_prior(score=lambda self, x: apply_box_filter(x) - x),
    "torch.enable_grad": make_prior(score=compute_autograd_score),
    "has no denoise": make_subclass(pnp.Prior, score=lambda self, x, sigma: apply_box_filter(x) - x),
    "must take the image and the noise level": BlindNetwork(),
    "not a PriorSpec": make_prior(spec={"channels": (1,)}),
}
VALID_PRIORS = {
    "class": make_prior(),
    "instance": WienerPrior(0.06),
    "minimal gain": make_prior(lambda x, sigma: x / (1 + sigma**2)),
    "reflection padding": make_prior(
        lambda x, sigma: x + (F.avg_pool2d(F.pad(x, (2,) * 4, "reflect"), 5, 1) - x) * min(2 * sigma, 1)
    ),
    "score": make_prior(score=lambda self, x, sigma=0: apply_box_filter(x) - x),
    "planes": PlanePrior,
    "NumPy function": lambda x, sigma: gaussian_filter(x, 0.3 + 5 * sigma),
    "grayscale NumPy function": smooth_grayscale_array,
    "torch function": smooth_image,
    "wrapped function": pnp.from_denoiser(smooth_image, "torch"),
    "module": GrayscaleNetwork(),
    "module factory": lambda: GrayscaleNetwork(),
}
TRUE_DECLARATIONS = {
    "grayscale": make_prior(smooth_grayscale, spec=pnp.PriorSpec(channels=(1,))),
    "color": make_prior(smooth_color, spec=pnp.PriorSpec(channels=(3,))),
    "any channel count": make_prior(spec=pnp.PriorSpec(channels=None)),
    "volume": make_prior(smooth_volume, spec=pnp.PriorSpec(spatial_dims=(3,))),
    "size multiple": make_prior(smooth_even_size, spec=pnp.PriorSpec(size_multiple=2)),
    "value range": make_prior(smooth_8bit_image, spec=pnp.PriorSpec(value_range=(0, 255))),
    "not differentiable": make_prior(smooth_through_numpy, spec=pnp.PriorSpec(is_differentiable=False)),
    "sigma map": make_prior(
        spec=pnp.PriorSpec(sigma_map_channels=(1, 3)), denoise_unevenly=lambda self, x, sigma: smooth_image(x, sigma)
    ),
}
FALSE_DECLARATIONS = {
    "with 2 channel(s) fails": make_prior(smooth_grayscale, spec=pnp.PriorSpec(channels=(1, 2))),
    "of a 3-D input fails": make_prior(spec=pnp.PriorSpec(spatial_dims=(2, 3))),
    "List in `spatial_dims`": make_prior(spec=pnp.PriorSpec(spatial_dims=None)),
    "multiple of n": make_prior(
        lambda x, sigma: smooth_image(F.pixel_shuffle(F.pixel_unshuffle(x, 4), 4), sigma),
        spec=pnp.PriorSpec(size_multiple=2),
    ),
    "far too weak": make_prior(smooth_8bit_image, spec=pnp.PriorSpec(value_range=(0, 16))),
    "autograd cannot differentiate": make_prior(smooth_through_numpy, spec=pnp.PriorSpec(is_differentiable=True)),
    "differs from finite differences": make_prior(smooth_partly_detached, spec=pnp.PriorSpec(is_differentiable=True)),
    "has no denoise_unevenly": make_prior(spec=pnp.PriorSpec(sigma_map_channels=(1,))),
    "same result for a mirrored sigma map": make_prior(
        spec=pnp.PriorSpec(sigma_map_channels=(1,)),
        denoise_unevenly=lambda self, x, sigma: smooth_image(x, sigma.mean()),
    ),
}


@pytest.mark.parametrize("expected_text", FAULTY_PRIORS)
def test_defect_is_first_fault(expected_text):
    assert_first_fault_contains(pnp.check(FAULTY_PRIORS[expected_text]), expected_text)


@pytest.mark.parametrize("name", VALID_PRIORS)
def test_valid_prior_passes(name):
    report = pnp.check(VALID_PRIORS[name])
    assert report, str(report)


@pytest.mark.parametrize("name", TRUE_DECLARATIONS)
def test_prior_is_tested_only_on_declared_inputs(name):
    report = pnp.check(TRUE_DECLARATIONS[name])
    assert report, str(report)


@pytest.mark.parametrize("expected_text", FALSE_DECLARATIONS)
def test_false_declaration_is_first_fault(expected_text):
    assert_first_fault_contains(pnp.check(FALSE_DECLARATIONS[expected_text]), expected_text)


@pytest.mark.parametrize("denoise", [smooth_through_numpy, smooth_partly_detached])
def test_undeclared_missing_gradient_gets_note(denoise):
    report = pnp.check(make_prior(denoise))
    assert report and "is_differentiable=False" in report.notes[-1].suggested_fix, str(report)


def test_class_requires_its_settings():
    assert "needs a value for variance" in pnp.check(WienerPrior).faults[0].found


def test_miscalibrated_prior_gets_note():
    assert_passes_with_note(pnp.check(WienerPrior, variance=0.2), "Multiply sigma by about 2")

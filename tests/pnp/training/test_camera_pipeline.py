import torch

from pnp.training.camera_pipeline import _demosaic, compress_jpeg, simulate_camera
from pnp.training.scenes import sample_bayer_mosaic


def test_demosaicing_recovers_linear_ramps():
    ramps = torch.linspace(0, 1, 16) * torch.tensor([0.2, 0.5, 0.9]).view(3, 1, 1).expand(3, 16, 1)
    demosaiced = _demosaic(sample_bayer_mosaic(ramps[None]), 0.0)[0]
    torch.testing.assert_close(demosaiced[:, 1:-1, 1:-1], ramps[:, 1:-1, 1:-1])


def test_camera_noise_is_correlated_and_the_reference_has_none(rng):
    clean, noisy = simulate_camera(torch.full((3, 64, 64), 0.5), rng)
    noise = (noisy - clean)[1]
    assert clean.std((1, 2)).max() < 1e-5
    assert torch.corrcoef(torch.stack([noise[1:].flatten(), noise[:-1].flatten()]))[0, 1] > 0.15


def test_jpeg_output_is_aligned_with_its_input(rng):
    image = torch.eye(24)[None]
    for _ in range(10):
        assert (compress_jpeg(image, rng) - image).abs().max() < 0.3

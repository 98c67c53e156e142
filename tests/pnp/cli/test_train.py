import numpy as np
import pytest
import skimage.data
from PIL import Image
from support import add_noise, compute_psnr

import pnp
from priors.training.weights import read_weights

FINE_TUNING = ("prior=cnn", "train.start=shipped", "train.steps=4", "train.patch=[32]", "train.batch_pixels=1024")


@pytest.mark.slow
def test_gaussian_prior_fits_sample_covariance(cli, tmp_path, rng):
    (tmp_path / "my images").mkdir()
    for index in range(3):
        Image.fromarray(rng.integers(256, size=(200, 200), dtype=np.uint8)).save(tmp_path / f"my images/{index}.png")
    cli("train", "prior=gaussian", "data=my images", "train.patches=50000", "train.patch=3", "out=g")
    variances = read_weights("g/weights.safetensors", "gaussian").tensors["variances"]
    np.testing.assert_allclose(variances, 1 / 12, rtol=0.08)
    Image.fromarray(skimage.data.camera()[:30, :30]).save("a.png")
    cli("restore", "input=a.png", "prior=gaussian", "prior.weights=g/weights.safetensors")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["prior=ride", "train.step=1"], "did you mean steps"),
        (["prior=tv"], "prior= one of"),
        (["prior=cnn", "train.preset=larg"], "did you mean large"),
    ],
)
def test_invalid_settings_are_rejected(cli, arguments, message):
    assert message in cli.refused("train", "data=my images", *arguments)


@pytest.mark.slow
@pytest.mark.parametrize("has_color", [False, True])
def test_fine_tuning_starts_from_shipped_weights(cli, color_photo, has_color, monkeypatch):
    monkeypatch.setattr("pnp.training.iterate_training.VALIDATION_SOLVE_COUNT", 1)
    image = color_photo if has_color else color_photo[..., 1]
    np.save("image.npy", image)
    cli("train", "data=image.npy", *FINE_TUNING, "out=tuned")
    y = add_noise(image, 0.1)
    tuned, shipped = (pnp.prior(name).denoise(y, 0.1) for name in ("tuned/weights.safetensors", "cnn"))
    assert 35 < compute_psnr(tuned, shipped) < 100


@pytest.mark.slow
def test_fine_tuning_rejects_changed_architecture(cli, photo):
    np.save("image.npy", photo)
    assert "fixes the model" in cli.refused("train", "data=image.npy", *FINE_TUNING, "train.model.blocks=1")

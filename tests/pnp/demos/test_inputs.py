import numpy as np
import pytest
import tifffile
from PIL import Image

from pnp.demos.inputs import DemoInputs, load_user_image


def test_user_image_is_invariant_to_depth_and_size(tmp_path, camera):
    source = camera[100:300, 50:450]
    Image.fromarray(np.uint8(255 * source)).convert("RGBA").save(tmp_path / "a.png")
    tifffile.imwrite(tmp_path / "12 bits.tif", np.uint16(4095 * source))
    tifffile.imwrite(tmp_path / "floats.tif", 1e4 * source - 3e4)
    np.save(tmp_path / "large.npy", np.kron(source, np.ones((3, 3))))
    expected = np.array(Image.fromarray(source[:, 100:300]).resize((160, 160)))
    for path in tmp_path.iterdir():
        image = load_user_image(path)
        assert (image.min(), image.max()) == (0, 1)
        assert np.corrcoef(image.ravel(), expected.ravel())[0, 1] > 0.998


@pytest.fixture
def tiny_inputs(tmp_path, photo):
    np.save(tmp_path / "tiny.npy", photo[:13, :21])
    return DemoInputs.from_settings(tmp_path / "tiny.npy")


def test_tiny_image_is_enlarged(tiny_inputs):
    assert tiny_inputs.get_image(96).shape == (32, 32)
    assert tiny_inputs.get_image(96, color=True).shape == (32, 32, 3)


@pytest.mark.slow
def test_every_section_accepts_a_tiny_grayscale_image(tiny_inputs, sections):
    for section in sections.values():
        assert not any("nan" in panel.title for panel in section.compute_output(tiny_inputs).panels)

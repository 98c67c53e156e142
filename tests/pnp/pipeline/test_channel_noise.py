import numpy as np
import pytest
from support import add_noise

import pnp


@pytest.mark.slow
def test_frames_of_a_channel_share_one_noise_model(photo):
    frames = np.stack([np.roll(photo, 3 * index, 1)[:40, :48] for index in range(6)])
    y = np.stack([add_noise(frames, 0.03), add_noise(frames, 0.12)], 1)
    y[0] = 0  # a closed shutter
    op = pnp.Identity((40, 48))
    result = pnp.restore(y, op, "tv", axes="TCYX")
    np.testing.assert_allclose([noise.sigma for noise in result.noises], [0.03, 0.12], rtol=0.25)
    for channel, noise in enumerate(result.noises):
        shared_frames = [frame for frame in range(6) if result.plane_noises[2 * frame + channel] is noise]
        assert len(shared_frames) >= 3
        assert 0 not in shared_frames
        expected = pnp.restore(y[shared_frames[-1], channel], op, "tv", noise=noise).image
        np.testing.assert_allclose(result.image[shared_frames[-1], channel], expected, atol=1e-6)


def make_mixed_stack(photo):
    return photo + np.random.default_rng(0).normal(0, [[[0.01]], [[0.1]], [[0.1]], [[0.1]]], (4, *photo.shape))


def test_frame_with_different_noise_is_restored_as_alone(photo):
    y, op = make_mixed_stack(photo), pnp.Identity(photo.shape)
    result, alone = pnp.restore(y, op, "l2", axes="TYX"), pnp.restore(y[0], op, "l2")
    np.testing.assert_array_equal(result.image[0], alone.image)
    assert result.noise == result.plane_noises[0] == alone.noise
    assert result.noises[0].sigma == pytest.approx(0.1, rel=0.2)


def test_command_reports_frames_with_their_own_model(cli, photo):
    np.save("stack.npy", make_mixed_stack(photo)[[0, 1, 1, 1]])
    output = cli("restore", "input=stack.npy", "axes=TYX", "method=l2", "output=out.npy")
    assert "1 frame(s) used their own estimate" in output

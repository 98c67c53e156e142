import numpy as np
import pytest

import pnp


@pytest.fixture(scope="session")
def frames(photo):
    """Six distinct frames of 40x48 pixels."""
    return np.stack([np.roll(photo, 3 * index, 1)[:40, :48] for index in range(6)])


@pytest.fixture(scope="session")
def restored_frames(frames):
    """Each frame as `method=l2 task.sigma=0.05` restores it alone."""
    return np.stack([pnp.restore(frame, pnp.Identity(frame.shape), "l2", sigma=0.05).image for frame in frames])

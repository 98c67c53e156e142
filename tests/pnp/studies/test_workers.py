"""Several worker processes give the results of one."""

import threading

import pytest

import pnp


@pytest.fixture
def images(photo):
    return [photo[offset : offset + 20, :24] for offset in range(3)]


@pytest.mark.slow
def test_parallel_comparison_matches_serial(images):
    methods = {"l2": "l2", "user": pnp.from_denoiser(lambda x, sigma: (x + x.mean()) / 2)}
    serial, parallel = (
        pnp.compare(images, ["inpaint", "denoise"], methods, workers=count).drop(columns="seconds") for count in (1, 2)
    )
    assert serial.round(4).equals(parallel.round(4)) and (serial["status"] == "ok").all()


@pytest.mark.slow
def test_parallel_tuning_matches_serial(images):
    assert pnp.tune(images, "denoise", "l2", budget=4, workers=2) == pnp.tune(images, "denoise", "l2", budget=4)


def test_unpicklable_component_is_rejected(small_photo):
    lock = threading.Lock()
    with pytest.raises(pnp.InputError, match="omit workers"):
        pnp.compare(small_photo, "denoise", [pnp.from_denoiser(lambda x, sigma: lock and x)], workers=2)

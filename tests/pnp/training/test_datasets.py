import pytest

from pnp.config.data import open_dataset


@pytest.mark.slow
def test_cid22_tuning_split_is_every_tenth_image(data):
    names = sorted(path.stem for path in (data / "cid22").iterdir())
    assert list(open_dataset("cid22_tune").sample_loaders) == names[::10]


@pytest.mark.slow
def test_cnn_training_set_excludes_tuning_images(data):
    training = {name.removeprefix("cid22_") for name in open_dataset("cnn_train").sample_loaders}
    assert len(training) == 80 + 370 + 139
    assert training.isdisjoint([*open_dataset("cid22_tune").sample_loaders, *open_dataset("bsds_tune").sample_loaders])

"""Every `_target_` that a release wrote to conf/ or to a stored file still resolves."""

from pathlib import Path

import pytest

from pnp.config.factories import TARGET_KEY, resolve_target
from pnp.config.import_paths import MOVED_IMPORT_PATHS, migrate_import_path
from pnp.config.registry import RECIPES, SOLVERS

RELEASED_TARGETS = [
    "pnp.io.datasets.levin",
    "pnp.io.datasets.photos",
    "pnp.io.datasets.published",
    "pnp.io.datasets.published_pairs",
    "pnp.io.datasets.ride_paper",
    "pnp.metrics.measures.mae",
    "pnp.metrics.measures.psnr",
    "pnp.metrics.measures.ssim",
    "pnp.noise.camera.Camera",
    "pnp.noise.gaussian.Gaussian",
    "pnp.noise.impulse.Impulse",
    "pnp.noise.poisson.Poisson",
    "pnp.studies.rehearsal.RehearsingRecipe",
    "pnp.tasks.ct",
    "pnp.tasks.deblur",
    "pnp.tasks.demosaic",
    "pnp.tasks.denoise",
    "pnp.tasks.inpaint",
    "pnp.tasks.mri",
    "pnp.tasks.spc",
    "pnp.tasks.superres",
    "priors.cnn.prior.CNNPrior",
    "priors.cnn.train.CNNTrainer",
    "priors.dictionary.prior.DictionaryPrior",
    "priors.dictionary.train.DictionaryRecipe",
    "priors.dictionary.train.DictionaryTrainer",
    "priors.external.bm3d_prior",
    "priors.gaussian.prior.GaussianPrior",
    "priors.gaussian.train.GaussianRecipe",
    "priors.gaussian.train.GaussianTrainer",
    "priors.gmm.prior.GMMPrior",
    "priors.gmm.train.GMMRecipe",
    "priors.gmm.train.GMMTrainer",
    "priors.gradient.GradientPrior",
    "priors.ride.prior.RidePrior",
    "priors.ride.train.RideRecipe",
    "priors.ride.train.RideTrainer",
    "priors.wavelet.WaveletPrior",
    "solvers.admm.ADMM",
    "solvers.damp.DAMP",
    "solvers.hqs.HQS",
    "solvers.irls.IRLS",
    "solvers.lstsq.LeastSquares",
    "solvers.pgd.ProjectedGradient",
    "solvers.tval3.TVAL3",
    "solvers.unsolved.Unsolved",
    "solvers.vamp.VAMP",
]


@pytest.mark.parametrize("import_path", RELEASED_TARGETS)
def test_released_target_resolves(import_path):
    assert callable(resolve_target({TARGET_KEY: import_path}))


def test_only_released_targets_are_migrated():
    assert MOVED_IMPORT_PATHS.keys() <= set(RELEASED_TARGETS)


def test_user_import_path_is_unchanged():
    assert migrate_import_path("my_module.MyPrior") == "my_module.MyPrior"


def test_released_solver_resolves_to_current_class():
    assert resolve_target({TARGET_KEY: "solvers.hqs.HQS"}) is resolve_target(SOLVERS["hqs"])


def test_released_trainer_resolves_to_recipe():
    assert resolve_target({TARGET_KEY: "priors.gmm.train.GMMTrainer"}) is resolve_target(RECIPES["gmm"])


@pytest.mark.slow
def test_run_directory_stores_no_import_path(cli):
    cli("compare", "data.crop=16", "data.limit=1", "methods=[ride]", "out=run")
    for path in ("run/run.json", "run/config.yaml"):
        assert TARGET_KEY.encode() not in Path(path).read_bytes()


@pytest.mark.slow
def test_weights_file_stores_no_import_path(cli):
    cli("train", "prior=gaussian", "data=photos", "train.patches=1000", "out=trained")
    assert TARGET_KEY.encode() not in Path("trained/weights.safetensors").read_bytes()

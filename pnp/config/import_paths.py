"""Migration of `_target_` import paths that earlier releases wrote to conf/ and to stored files."""

MOVED_IMPORT_PATHS = {
    "solvers.admm.ADMM": "solvers.algorithms.admm.ADMM",
    "solvers.damp.DAMP": "solvers.algorithms.damp.DAMP",
    "solvers.hqs.HQS": "solvers.algorithms.hqs.HQS",
    "solvers.irls.IRLS": "solvers.algorithms.irls.IRLS",
    "solvers.lstsq.LeastSquares": "solvers.algorithms.lstsq.LeastSquares",
    "solvers.pgd.ProjectedGradient": "solvers.algorithms.pgd.ProjectedGradient",
    "solvers.tval3.TVAL3": "solvers.algorithms.tval3.TVAL3",
    "solvers.unsolved.Unsolved": "solvers.algorithms.initial_estimate.InitialEstimateSolver",
    "solvers.vamp.VAMP": "solvers.algorithms.vamp.VAMP",
    "pnp.studies.rehearsal.RehearsingRecipe": "pnp.training.iterate_training.IterateTrainingRecipe",
    # The first release named the trainer in conf/train/. Its settings are the fields of the recipe.
    "priors.cnn.train.CNNTrainer": "pnp.training.iterate_training.IterateTrainingRecipe",
    "priors.dictionary.train.DictionaryTrainer": "priors.dictionary.train.DictionaryRecipe",
    "priors.gaussian.train.GaussianTrainer": "priors.gaussian.train.GaussianRecipe",
    "priors.gmm.train.GMMTrainer": "priors.gmm.train.GMMRecipe",
    "priors.ride.train.RideTrainer": "priors.ride.train.RideRecipe",
}
"""The current import path for each released one that has changed."""


def migrate_import_path(import_path: str) -> str:
    """Return the current location of `import_path`, or `import_path` itself if it has not moved."""
    return MOVED_IMPORT_PATHS.get(import_path, import_path)

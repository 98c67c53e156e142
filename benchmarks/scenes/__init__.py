"""Seeded ground-truth images of many kinds, none of which may enter the training set of the noise estimator."""

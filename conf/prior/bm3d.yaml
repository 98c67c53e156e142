# Block matching and 3-D filtering. It needs the `bm3d` extra.
_target_: priors.external.bm3d_prior
method: damp  # as in tv

# Test only. One confocal frame with the mean of 50 (Zhang et al. 2019).
_target_: pnp.io.datasets.published_pairs
folder: confocal
crop: 256

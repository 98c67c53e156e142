# Test only. The five crops of Dave et al. 2017, from BSDS300's test set.
_target_: pnp.io.datasets.ride_paper
size: 160

# Test only. 16 photographs with real camera shake, with their kernels (Levin et al. 2009).
_target_: pnp.io.datasets.levin

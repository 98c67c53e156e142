# Test only, color. From Zhang et al. 2021.
_target_: pnp.io.datasets.published
folders: [set3c]

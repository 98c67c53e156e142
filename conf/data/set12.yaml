# Test only. From Zhang et al. 2017.
_target_: pnp.io.datasets.published
folders: [set12]

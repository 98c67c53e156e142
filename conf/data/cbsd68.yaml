# Test only, color. The photographs of bsd68, as Zhang et al. 2018 distribute them.
_target_: pnp.io.datasets.published
folders: [cbsd68]

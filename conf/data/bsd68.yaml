# Test only. Martin et al. 2001; the selection of Roth and Black 2009.
_target_: pnp.io.datasets.published
folders: [bsd68]

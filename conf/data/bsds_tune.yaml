# BSDS500: the last 30 of its test directory. Nothing trains on them, and all tuning does.
_target_: pnp.io.datasets.published
folders: [bsds500/test]
first: 170
colour: false

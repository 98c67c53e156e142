# BSDS500 (Arbeláez et al. 2011): its train directory and the first 170 of its test directory.
_target_: pnp.io.datasets.published
folders: [bsds500/train, bsds500/test]
last: 370
validation: bsds_tune

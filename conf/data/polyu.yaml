# 100 real photographs with the mean of many shots (Xu et al. 2018). For non-commercial use.
_target_: pnp.io.datasets.published_pairs
folder: polyu

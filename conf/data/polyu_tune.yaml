# The 29 pairs of PolyU on which the noise network is trained and the camera pipeline is tuned.
_target_: pnp.io.datasets.published_pairs
folder: polyu
containing: Canon5D2

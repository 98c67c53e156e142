# Test only. The other 71 pairs of PolyU.
_target_: pnp.io.datasets.published_pairs
folder: polyu
lacking: Canon5D2

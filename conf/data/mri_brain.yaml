# As Zhang and Ghanem 2018 distribute it.
_target_: pnp.io.datasets.published
folders: [mri_brain/images]

# Freely licensed photographs that scikit-image ships: no download.
_target_: pnp.io.datasets.photos
names:    # with the downscaling factor of each
  {camera: 3, astronaut: 3, coffee: 2, chelsea: 2, rocket: 2, coins: 2, immunohistochemistry: 3, brick: 3,
   retina: 8, hubble_deep_field: 4, text: 1, gravel: 3}
limit: 3  # data.limit=12 takes all, as `pnp compare` does when no data are named
crop: 160
colour: false

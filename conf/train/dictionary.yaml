_target_: priors.dictionary.train.DictionaryRecipe
dictionaries:  # the side of the patches and the number of scales, for the single and the multiscale dictionary
  single: {patch: 8, scales: 1}
  multiscale: {patch: 12, scales: 2}
atoms: 256     # the number of atoms at each scale
steps: 40
checkpoint_every: 5
batch_pixels: 6400000
error: 0.04    # patches are coded to this root-mean-square error

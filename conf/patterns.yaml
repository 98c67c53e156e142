# Settings of `pnp patterns`.
task:                 # the sequence of patterns
  patterns: hadamard  # the family: hadamard, scrambled, random or fourier
  shape: null         # [height, width] of the image; required
  rate: 0.3           # the sampling rate, in measurements per pixel
  order: null         # hadamard: sequency (the default), natural, cake or zigzag
  pairs: null         # interleaved (the default): each complement follows its pattern; halves: all complements come last
  steps: null         # fourier: 4 (the default) or 3 phase steps per frequency
size: null            # [height, width] of the micromirror device; by default task.shape
array: false          # true writes one frames.npy instead of PNG files
seed: 0               # the seed of scrambled and random patterns
out: patterns         # the directory for the frames, which must be new or empty

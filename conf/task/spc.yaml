# A single-pixel camera.
_target_: pnp.tasks.spc
sigma: 0             # as in denoise
rate: 0.3            # the number of measurements per pixel
patterns: scrambled  # scrambled (random, and fast at any size), scrambled_hadamard (the same, binary), gaussian (dense,
                     # orthonormalized), hadamard, or a file or directory of patterns
order: sequency      # hadamard: sequency, natural, cake or zigzag
flatten: null        # C maps a pattern to the image row by row, and F column by column. By default F for MAT files of
                     # patterns, or of hadamard measurements
indices: null        # hadamard: a list, or a file, of zero-based row indices in natural order
variable: null       # the name of the array in the patterns file
block: null          # [height, width], if the patterns measure each block

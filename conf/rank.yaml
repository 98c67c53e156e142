# Settings of `pnp rank`.
input: null             # an image, or an array of measurements
out: null               # the run directory to write, by default runs/rank-HASH
methods: null           # names, method files, or prior+solver, each with an optional label: [TV=tv,Mine=mine.yaml]
default_methods: [l2, tv, lp, wavelet, epll, cnn]  # the methods that run if neither methods nor prior names any
variable: null          # the array of a MAT or .npz input, or the columns of a table: volts, or [r,g,b]
header: null            # true or false: whether a table's first numeric row is a header, if that is ambiguous
decimal: null           # point or comma: a table's decimal mark, if that is ambiguous
axes: null              # the axes of an array, such as TYX or YXC, if its shape is ambiguous
task: {name: denoise}   # the forward operator. It takes the settings of that task, and the following for real data
# task.sigma: null      # the standard deviation of white Gaussian noise, in the units of the data (8- and 16-bit files
                        # are normalized to 0..1). By default the noise is estimated
# task.offset: 0        # the dark level, which is subtracted first
# task.shape: null      # [height, width] of the image, for single-pixel readings and sinograms
# task.rate:            # spc: a list, such as [0.1,0.2,0.3], ranks at each rate using only the first readings
# task.pairs: null      # spc: the layout of the readings of each pattern and its complement: interleaved, halves or
                        # columns
# task.check: true      # spc: false skips the check that the readings are consistent with their patterns
# task.origin: null     # mri: centre or corner, the position of the image origin for a centered spectrum
noise: {}               # the noise model: gaussian, poisson, camera or impulse. Settings such as noise.gain fix those
                        # parameters, and all others are estimated from the data
# noise.outliers: null  # false treats every measurement as valid. By default outliers and saturated measurements are
                        # detected, unless the noise is fully specified
# noise.fidelity: null  # the data fidelity: poisson (the likelihood of photon counts) or huber (robust to outliers). By
                        # default the noise is whitened, and the fidelity is weighted least squares
prior: {}               # with a name, an additional method; without, overrides of each method's prior
solver: {}              # with a name, it replaces each method's solver; without, overrides of that solver's settings
scale: null             # the value of white, such as 4095, with 0 as black; by default both are estimated
nonnegative: false      # true constrains all pixels to be non-negative, which helps most if much of the image is black
seed: 0                 # the seed of named patterns and kernels, and of the cross-validation folds
plugins: null           # a Python file, or a list of them, that registers your own components
device: cpu             # the device of the solvers: cpu, or a torch device such as cuda
overwrite: false        # true allows out to be a directory that contains other results

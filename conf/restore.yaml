# Settings of `pnp restore`.
input: null             # an image, an array of measurements, or a directory of either
output: null            # the file or directory to write, by default INPUT_restored in the working directory. .png and
                        # .tif keep the bit depth, and .npy stores floats
method: {name: null}    # a method's name or file, cnn by default. auto runs `pnp rank` and uses the best method
strength: 1.0           # multiplies the prior's tuned weight: above 1 the image is smoother
uncertainty: 0          # the number of bootstrap restorations for a map of each pixel's standard error, such as 8; two
                        # more calibrate it
variable: null          # the array of a MAT or .npz input, or the columns of a table: volts, or [r,g,b]
header: null            # true or false: whether a table's first numeric row is a header, if that is ambiguous
decimal: null           # point or comma: a table's decimal mark, if that is ambiguous
axes: null              # the axes of an array, such as TYX or YXC, if its shape is ambiguous
task: {name: denoise}   # the forward operator. It takes the settings of that task, and the following for real data
# task.sigma: null      # the standard deviation of white Gaussian noise, in the units of the data (8- and 16-bit files
                        # are normalized to 0..1). By default the noise is estimated
# task.offset: 0        # the dark level, which is subtracted first
# task.shape: null      # [height, width] of the image, for single-pixel readings and sinograms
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
prior: {}               # with a name, the prior to use; without, overrides of the method's prior, as in prior.p=0.5
solver: {}              # with a name, the solver to use; without, overrides of the method's solver, as in
                        # solver.iterations=50
scale: null             # the value of white, such as 4095, with 0 as black; by default both are estimated
nonnegative: false      # true constrains all pixels to be non-negative, which helps most if much of the image is black
seed: 0                 # the seed of named patterns and kernels, and of stochastic solvers
workers: 1              # the number of processes for a directory's files; -1 for one per core
share: null             # one shard of a directory: 2/4 takes every fourth file, from the second. It is for sweeps over
                        # several machines
plugins: null           # a Python file, or a list of them, that registers your own components
device: cpu             # the device of the solvers: cpu, or a torch device such as cuda
overwrite: false        # true replaces existing outputs

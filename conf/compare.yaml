# Settings of `pnp compare`. task, data, noise, prior and solver are selected by name (task=inpaint), and accept any
# setting of their file under conf/ (task.missing=0.8).
defaults:
  - _self_
  - experiment: null   # the name of a built-in experiment, or your own .yaml file with any of the keys below

task: {name: spc}      # the forward model, or a list of tasks. A list for rate, missing, factor, kernel, mask or sigma
                       # runs each value
data: {}               # the ground-truth images: a data set's name, a directory, a file, or a list of them. A named set
                       # may change the next three defaults
# data.crop: null      # the side in pixels of the center crop of each image
# data.limit: null     # the maximum number of images
# data.colour: true    # false converts the images to grayscale
default_data: {name: photos, limit: 12, crop: 128}  # the images that are used when data has no name
noise: {}              # the noise to add: gaussian, poisson, camera or impulse. A list for one of its settings runs
                       # each value. By default it is Gaussian, with the standard deviation task.sigma
measured: null         # a directory of real measurements of the images in data, matched by file name
methods: null          # names, method files or prior+solver, each with an optional label: [TV=tv,Ours=mine.yaml]
default_methods: [l2, wavelet, tv, lp, ksvd, epll, ride, cnn]  # the methods that run when neither methods nor prior
                                                               # names any
prior: {}              # with a name, an additional method; without, overrides for the prior of every method
solver: {}             # with a name, the solver of every method; without, overrides for each method's solver
metrics: [psnr, ssim]  # the columns of the tables: psnr, ssim, mae, seconds or a plugin's. The first gets confidence
                       # intervals
metric:                # the preprocessing before every metric
  border: 0            # the number of pixels cropped from each edge
  align: 0             # the estimate is first registered to the ground truth by a shift of up to this many pixels
estimate_noise: false  # true withholds the noise model and its parameters, so that the methods estimate them
seed: 0                # the seed of the operators, the noise and stochastic solvers. With a list, each image is
                       # measured once for each seed
plugins: null          # Python files that register priors, solvers, tasks, noise models or metrics
device: cpu            # the torch device of the solvers, such as cpu or cuda
workers: 1             # the number of processes that divide the images; -1 for one per core
out: null              # the run directory, by default runs/TASK-HASH. The same command resumes it
overwrite: false       # true allows out to be a directory that holds other results
floats: true           # store each estimate as the array that was scored, so that a metric can be added without solving
                       # again
figure: {}             # the settings of the figures
# figure.width: 3.25   # the width in inches: 3.25 is one column of a paper, and 6.75 spans two
# figure.images: null  # the names of the images to show, under every setting. By default the first ones, until the
                       # figure's height exceeds 4.5 inches
# figure.zoom: auto    # the region of the insets as [left,top,side] in pixels, or null for none. auto selects the
                       # region where the methods differ most
# figure.formats: [png, pdf, svg]  # the file formats of each figure. An empty list draws no figures

# For experiments:
name: null             # the prefix of the run directory's name under runs/
parts: null            # a list of sub-experiments for one table, each overriding task, data, noise, metric or seed
published: []          # published values to print beside the results: each entry has source, values by method, and any
                       # of data, task and setting
views: []              # additional tables and figures: images (a row for each), pairs (priors by solvers), entropy,
                       # convergence

# Settings of `pnp tune`.
methods: null            # the methods to tune: names, method files, or prior+solver
default_methods: []      # unused, since tuning needs methods or prior
prior: {}                # with a name, a prior to tune; without, overrides for the prior of every method
solver: {}               # with a name, the solver of every method; without, overrides for each method's solver
data: {name: bsds_tune}  # the tuning images, as in `pnp compare`. Unless data.limit, data.crop or an entry of tasks
                         # overrides it, the first six are used, cropped to 96 pixels
task: {}                 # the one task to tune for. By default it is every entry of tasks, the range of kernels, rates
                         # and noise that the shipped methods are tuned over
tasks:                   # adjacent entries with the same name and `data` are assigned to the images round-robin
  - {name: denoise, sigma: [10/255, 25/255, 50/255]}
  - {name: spc, data: {crop: 80, limit: 6}, rate: [0.12, 0.3, 0.6], sigma: [0, 8/255]}
  - {name: inpaint, data: &small {crop: 64, limit: 10}, missing: [0.85, 0.6], sigma: [0, 5/255, 30/255]}
  - {name: inpaint, data: *small, missing: [0.7, 0.3], sigma: [0, 12/255]}
  - {name: deblur, data: &wide {crop: 96, limit: 10}, kernel: shake, size: 17, boundary: periodic, sigma: [2.55/255, 25/255]}
  - {name: deblur, data: *wide, kernel: shake, size: 21, sigma: 1.5/255}
  - {name: deblur, data: *wide, kernel: disk, size: 5, sigma: [2/255, 15/255]}
  - {name: deblur, data: *wide, kernel: gaussian, size: 13, boundary: periodic, sigma: [0.3/255, 4/255]}
  - {name: deblur, data: *wide, kernel: lensless, size: 15, sigma: 0.5/255}
  - {name: deblur, data: *wide, kernel: shake, size: 5, sigma: [1/255, 3/255]}
  - {name: superres, data: *small, factor: [2, 3], sigma: [0, 2/255, 8/255, 25/255]}
  - {name: superres, data: *small, factor: 4, filter: box, sigma: [0, 5/255]}
  - {name: demosaic, data: {crop: 48, limit: 8}, sigma: [0, 0, 0, 0, 0, 3/255, 10/255, 30/255]}
  - {name: spc, data: *small, patterns: hadamard, order: cake, rate: [0.1, 0.4], sigma: [0, 0, 3/255, 10/255, 30/255]}
  - {name: mri, data: &few {crop: 64, limit: 8}, mask: [radial, variable, cartesian], rate: [0.2, 0.5]}
  - {name: mri, data: *few, mask: [radial, cartesian], rate: 0.35, sigma: 4/255}
  - {name: ct, data: &tiny {crop: 48, limit: 4}, angles: 12, sigma: [0.03, 0.3]}
  - {name: ct, data: *tiny, angles: 36, sigma: [0.1, 0.5]}
kinds: null              # restricts tuning to these task kinds, such as [deblur,structured]
noise: {}                # as in `pnp compare`, for one task; by default Gaussian noise of task.sigma
budget: 10               # the coordinate search's trials for each method and task kind, after one of each other solver
search: null             # the settings to vary, such as [strength,prior.gain]; the solver is then kept. By default
                         # those that the method or its solver names
seed: 0                  # the seed of the operators, the noise and stochastic solvers
plugins: null            # a Python file, or a list of them, that registers your own components
device: cpu              # the torch device of the solvers, such as cpu or cuda
workers: 1               # the number of processes that divide the images of each trial; -1 for one per core
out: tuned               # the directory for the method files
overwrite: false         # true replaces existing method files

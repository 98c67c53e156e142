# The method for RIDE weights with no model of noisy images, as all of release 0.1.0 are. Their denoiser is slow and
# inaccurate, so it ascends their score, with the settings that were tuned for such weights.
prior: ride
solver: pgd
tasks:
  denoise:
    solver: {iterations: 24, span: 3.0, start: 0, level: 0.08, floor: 0.002, average: 0.7}
    search: [strength, solver.level, solver.span]
    strength: 0.791
  inpaint:
    solver: {start: 0.0278, coupling: 0.74}
  random:
    start: tv
    solver: {iterations: 64, coupling: 0.622, start: 0.032, floor: 0.0025, trust: 1.12}
  deblur:
    solver: {coupling: 0.488, start: 0.0201}
  superres:
    solver: {coupling: 0.488, start: 0.00781}
  demosaic:
    solver: {coupling: 0.576, start: 0.00781}
  structured:
    solver: {coupling: 0.488, start: 0.0125}

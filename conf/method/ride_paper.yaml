format: 3
keep_solver: true
prior: {name: ride, threshold: 3.5, dither: 0}
solver: {name: pgd, iterations: 200, start: 0.018, floor: 0.004, level: 0.4, trust: null, clip: true, momentum: 0.9, average: 0.25}
start: random
double_below: 0.275
search: [solver.level, solver.start, solver.floor]
tasks:
  random:
    solver: {start: 0.0322, floor: 0.00187, level: 0.268, coupling: 0.515}
    search: [solver.level, solver.coupling]
  denoise:
    solver: {level: 0.208, start: 0.0134, floor: 0.004}
    strength: 0.19
  inpaint:
    solver: {level: 0.319, start: 0.018, floor: 0.0025}
  deblur:
    solver: {level: 0.318, start: 0.118, floor: 0.004}
  superres:
    solver: {level: 0.156, start: 0.0288, floor: 0.0064}
  demosaic:
    solver: {level: 1.02, start: 0.0461, floor: 0.0064}
  structured:
    solver: {level: 0.25, start: 0.0737, floor: 0.004}
  mri:
    solver: {level: 1.02, start: 0.302, floor: 0.004}
  ct:
    solver: {level: 0.0381, start: 0.0461, floor: 0.004}
tuned:
  budget: 10
  psnr: {denoise: 28.84, random: 29.23, inpaint: 28.58, deblur: 31.98, superres: 26.98, demosaic: 35.75, structured: 29.29,
    mri: 33.89, ct: 31.28}
  images: [079128a422a33d16, 3b7cec03d5f14bee, 4f8c8afe90d065e9, 5d41cbc4eef21d59, 665177a3937304d7, 956b12d6327bed00, a460aeaee079215b,
    d8d1ea14551631b8, f77e08ec6700c9c2, f98cbe80d814c5b2]

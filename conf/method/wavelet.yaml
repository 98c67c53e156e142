format: 3
prior: {name: wavelet}
solver: {name: admm, split: image}
tasks:
  denoise:
    solver: {name: hqs, split: image, level: 1.0}
  random:
    prior: {name: wavelet}
    solver: {name: admm, floor: 0.0138, level: 1.5, coupling: 1.0}
  inpaint:
    solver: {name: admm, unmeasured: 0.0307, coupling: 0.85, level: 1.2}
  deblur:
    solver: {name: admm, unmeasured: 0.0104, coupling: 0.667, level: 3.07}
  superres:
    solver: {name: admm, unmeasured: 0.131, coupling: 1.2, level: 0.985}
  demosaic:
    prior: {brightness: 0.64}
    solver: {name: admm, unmeasured: 0.00982, coupling: 0.438, level: 1.0}
    search: [prior.brightness, solver.coupling, solver.unmeasured]
  structured:
    solver: {name: admm, coupling: 0.9, level: 1.2}
  mri:
    solver: {coupling: 1.23, level: 0.75}
  ct:
    solver: {coupling: 1.34, level: 0.54}
tuned:
  budget: 10
  psnr: {inpaint: 27.02, deblur: 30.92, superres: 25.98, demosaic: 36.04, structured: 28.38, denoise: 27.78, random: 28.11,
    mri: 32.23, ct: 29.94}
  images: [079128a422a33d16, 3b7cec03d5f14bee, 4f8c8afe90d065e9, 5d41cbc4eef21d59, 665177a3937304d7, 956b12d6327bed00, a460aeaee079215b,
    d8d1ea14551631b8, f77e08ec6700c9c2, f98cbe80d814c5b2]

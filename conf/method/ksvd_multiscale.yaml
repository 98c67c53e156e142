format: 3
prior: {name: dictionary, multiscale: true, adapt: 2, stride: 2}
solver: {name: admm}
tasks:
  denoise:
    prior: {adapt: 5, stride: 1}
    solver: {name: hqs, level: 0.988}
  random:
    prior: {name: dictionary, multiscale: true, adapt: 2, stride: 2}
    solver: {name: admm, floor: 0.048, level: 1.5, coupling: 0.625}
  inpaint:
    prior: {stride: 1}
    solver: {name: admm, unmeasured: 0.00183, coupling: 0.65, level: 1.06}
  deblur:
    prior: {name: dictionary, multiscale: true, adapt: 2, stride: 2}
    solver: {name: admm, unmeasured: 0.00391, coupling: 0.55, level: 1.92}
  superres:
    solver: {name: admm, unmeasured: 0.0441, coupling: 0.583, level: 1.2}
  demosaic:
    solver: {name: admm, unmeasured: 0.00469, coupling: 0.692, level: 1.2}
  structured:
    solver: {name: admm, coupling: 0.376, level: 0.469}
  mri:
    solver: {coupling: 1.06, level: 0.75}
  ct:
    solver: {coupling: 1.31, level: 0.958}
tuned:
  budget: 10
  psnr: {inpaint: 28.18, deblur: 31.02, superres: 26.14, demosaic: 34.34, structured: 28.4, denoise: 28.77, random: 28.31,
    mri: 32.83, ct: 29.59}
  images: [079128a422a33d16, 3b7cec03d5f14bee, 4f8c8afe90d065e9, 5d41cbc4eef21d59, 665177a3937304d7, 956b12d6327bed00, a460aeaee079215b,
    d8d1ea14551631b8, f77e08ec6700c9c2, f98cbe80d814c5b2]

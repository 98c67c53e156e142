format: 3
keep_solver: true
prior: {name: tv}
solver: {name: tval3}
tasks:
  denoise:
    solver: {beta: 32.0, mu: 256.0}
    strength: 1.0
  random:
    solver: {beta: 12.5, mu: 256.0}
    strength: 0.653
  inpaint:
    solver: {beta: 535.0, mu: 256.0}
    strength: 0.883
  deblur:
    solver: {beta: 125.0, mu: 256.0}
    strength: 0.401
  superres:
    solver: {beta: 209.0, mu: 256.0}
    strength: 0.89
  demosaic:
    prior: {brightness: 0.5}
    solver: {beta: 303.0, mu: 2680.0}
    strength: 1.5
  structured:
    solver: {beta: 856.0, mu: 256.0}
    strength: 0.644
  mri:
    solver: {beta: 31.8, mu: 410.0}
    strength: 0.644
  ct:
    solver: {beta: 74.6, mu: 256.0}
    strength: 0.644
tuned:
  budget: 10
  psnr: {inpaint: 27.23, deblur: 30.38, superres: 26.28, demosaic: 35.83, structured: 28.36, denoise: 27.89, random: 28.1,
    mri: 32.33, ct: 29.16}
  images: [079128a422a33d16, 3b7cec03d5f14bee, 4f8c8afe90d065e9, 5d41cbc4eef21d59, 665177a3937304d7, 956b12d6327bed00, a460aeaee079215b,
    d8d1ea14551631b8, f77e08ec6700c9c2, f98cbe80d814c5b2]

format: 3
prior: {name: dictionary, adapt: 1}
solver: {name: admm}
tasks:
  denoise:
    prior: {adapt: 6, stride: 1}
    solver: {name: hqs, level: 1.0}
  random:
    prior: {name: dictionary, adapt: 1}
    solver: {name: admm, floor: 0.0235, level: 1.87, coupling: 0.865}
  inpaint:
    solver: {name: admm, unmeasured: 0.00183, coupling: 0.85, level: 1.2}
  deblur:
    prior: {name: dictionary, adapt: 1}
    solver: {name: pgd, coupling: 0.323, level: 0.744}
  superres:
    solver: {name: admm, unmeasured: 0.0341, coupling: 0.67, level: 1.2}
  demosaic:
    solver: {name: admm, unmeasured: 0.0075, coupling: 0.71, level: 1.2}
  structured:
    solver: {name: admm, coupling: 0.551, level: 0.951}
  mri:
    solver: {coupling: 0.737, level: 1.2}
  ct:
    prior: {name: dictionary, adapt: 1}
    solver: {name: hqs, coupling: 0.0882, level: 1.0, unmeasured: 0.00438}
tuned:
  budget: 10
  psnr: {inpaint: 28.01, deblur: 31.26, superres: 26.22, demosaic: 34.56, structured: 28.34, denoise: 28.81, random: 28.42,
    mri: 32.66, ct: 29.26}
  images: [079128a422a33d16, 3b7cec03d5f14bee, 4f8c8afe90d065e9, 5d41cbc4eef21d59, 665177a3937304d7, 956b12d6327bed00, a460aeaee079215b,
    d8d1ea14551631b8, f77e08ec6700c9c2, f98cbe80d814c5b2]

format: 3
prior: {name: cnn}
solver: {name: hqs}
tasks:
  random:
    solver: {name: vamp, level: 0.985}
  structured:
    solver: {name: admm, coupling: 0.871, level: 1.2}
  inpaint:
    specialized_prior: false
    solver: {name: admm, unmeasured: 0.0075, coupling: 0.724, level: 1.05}
  denoise:
    solver: {level: 1.0}
  superres:
    specialized_prior: false
    solver: {name: admm, unmeasured: 0.0117, coupling: 1.06, level: 1.2}
  demosaic:
    solver: {name: admm, unmeasured: 0.00293, coupling: 0.748, level: 1.2}
  deblur:
    specialized_prior: false
    solver: {name: admm, unmeasured: 0.00938, coupling: 0.584, level: 2.09}
  ct:
    solver: {coupling: 1.66, level: 1.2}
  mri:
    solver: {coupling: 1.13, level: 3.07}
tuned:
  budget: 10
  psnr: {inpaint: 28.71, deblur: 31.82, superres: 26.86, structured: 29.4, demosaic: 38.76, denoise: 29.74, random: 30.67,
    mri: 34.14, ct: 31.68}
  images: [079128a422a33d16, 3b7cec03d5f14bee, 4f8c8afe90d065e9, 5d41cbc4eef21d59, 665177a3937304d7, 956b12d6327bed00, a460aeaee079215b,
    d8d1ea14551631b8, f77e08ec6700c9c2, f98cbe80d814c5b2]

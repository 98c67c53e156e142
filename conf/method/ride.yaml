format: 3
prior: {name: ride, scans: 1}
solver: {name: admm}
tasks:
  denoise:
    prior: {scans: 4}
    solver: {name: hqs, level: 1.0}
  random:
    solver: {name: vamp, level: 0.99}
  inpaint:
    solver: {start: 0.2, unmeasured: 0.00445, coupling: 0.867, level: 1.03}
  deblur:
    prior: {scans: 2}
    solver: {unmeasured: 0.00321, coupling: 0.5, level: 1.13}
  superres:
    solver: {name: pgd, coupling: 0.563, start: 0.025}
  demosaic:
    solver: {unmeasured: 0.00469, coupling: 0.829, level: 0.75}
  structured:
    solver: {name: pgd, coupling: 0.6, start: 0.064}
  mri:
    solver: {name: admm, coupling: 1.44, level: 1.2}
  ct:
    solver: {coupling: 0.839, start: 0.037}
tuned:
  budget: 10
  psnr: {denoise: 29.44, random: 30.11, inpaint: 28.79, deblur: 31.89, superres: 27.12, demosaic: 37.89, structured: 29.37,
    mri: 33.84, ct: 31.51}
  images: [079128a422a33d16, 3b7cec03d5f14bee, 4f8c8afe90d065e9, 5d41cbc4eef21d59, 665177a3937304d7, 956b12d6327bed00, a460aeaee079215b,
    d8d1ea14551631b8, f77e08ec6700c9c2, f98cbe80d814c5b2]

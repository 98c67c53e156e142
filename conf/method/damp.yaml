format: 3
prior: {name: bm3d}
solver: {name: hqs}
tasks:
  random:
    solver: {name: damp, iterations: 15, level: 1.05}
    keep_solver: true
  structured:
    solver: {name: admm, coupling: 0.958, level: 1.2}
  inpaint:
    solver: {name: admm, unmeasured: 0.012, coupling: 0.85, level: 1.2}
  denoise:
    solver: {level: 0.972}
  deblur:
    solver: {coupling: 0.35, level: 1.3, unmeasured: 0.005}
  superres:
    solver: {coupling: 0.188, level: 1.0, unmeasured: 0.01}
  demosaic:
    prior: {name: bm3d}
    solver: {name: admm, unmeasured: 0.00593, coupling: 0.825, level: 1.2}
  mri:
    solver: {coupling: 1.53, level: 3.07}
  ct:
    solver: {coupling: 1.53, level: 1.2}
tuned:
  budget: 10
  psnr: {denoise: 29.06, random: 29.31, inpaint: 28.25, deblur: 31.53, superres: 26.62, demosaic: 37.07, structured: 28.74,
    mri: 32.95, ct: 30.61}
  images: [079128a422a33d16, 3b7cec03d5f14bee, 4f8c8afe90d065e9, 5d41cbc4eef21d59, 665177a3937304d7, 956b12d6327bed00, a460aeaee079215b,
    d8d1ea14551631b8, f77e08ec6700c9c2, f98cbe80d814c5b2]

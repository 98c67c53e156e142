format: 3
prior: {name: lp}
solver: {name: admm}
search: [strength, solver.floor]
tasks:
  denoise:
    solver: {floor: 0.105}
    strength: 0.69
  random:
    solver: {floor: 0.01}
    strength: 0.48
  inpaint:
    solver: {floor: 3.55e-05}
    strength: 0.392
  deblur:
    solver: {floor: 0.00392}
    strength: 0.22
  superres:
    solver: {floor: 0.00244}
    strength: 0.544
  demosaic:
    prior: {brightness: 0.5}
    solver: {floor: 0.0048}
    strength: 0.543
    search: [strength, prior.brightness, solver.floor]
  structured:
    solver: {floor: 0.00152}
    strength: 0.48
  mri:
    solver: {floor: 0.00996}
    strength: 0.336
  ct:
    solver: {floor: 0.00243}
    strength: 0.853
tuned:
  budget: 10
  psnr: {inpaint: 27.6, deblur: 31.29, superres: 26.43, demosaic: 35.9, structured: 28.58, denoise: 28.32, random: 28.55,
    mri: 32.71, ct: 30.25}
  images: [079128a422a33d16, 3b7cec03d5f14bee, 4f8c8afe90d065e9, 5d41cbc4eef21d59, 665177a3937304d7, 956b12d6327bed00, a460aeaee079215b,
    d8d1ea14551631b8, f77e08ec6700c9c2, f98cbe80d814c5b2]

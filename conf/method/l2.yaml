format: 3
prior: {name: l2}
solver: {name: lstsq}
tasks:
  denoise: {strength: 0.87}
  random: {strength: 1.58}
  inpaint: {strength: 0.768}
  deblur: {strength: 0.852}
  superres: {strength: 1.23}
  demosaic:
    prior: {brightness: 0.0625}
    strength: 2.74
    search: [strength, prior.brightness]
  structured: {strength: 0.768}
  mri:
    prior: {name: l2}
    solver: {name: pgd, coupling: 0.7, start: 0.1, level: 1.0}
  ct: {strength: 3.48}
tuned:
  budget: 10
  psnr: {inpaint: 27.27, deblur: 29.64, superres: 25.94, demosaic: 34.82, structured: 27.94, denoise: 26.59, random: 26.74,
    mri: 30.65, ct: 29.11}
  images: [079128a422a33d16, 3b7cec03d5f14bee, 4f8c8afe90d065e9, 5d41cbc4eef21d59, 665177a3937304d7, 956b12d6327bed00, a460aeaee079215b,
    d8d1ea14551631b8, f77e08ec6700c9c2, f98cbe80d814c5b2]

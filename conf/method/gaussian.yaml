format: 3
prior: {name: gaussian}
solver: {name: lstsq}
tasks:
  denoise: {strength: 1.14}
  random: {strength: 3.93}
  inpaint: {strength: 1.23}
  deblur: {strength: 1.68}
  superres: {strength: 1.97}
  demosaic: {strength: 0.768}
  structured: {strength: 1.23}
  mri:
    prior: {name: gaussian}
    solver: {name: pgd, coupling: 0.7, start: 0.1, level: 1.0}
  ct: {strength: 6.41}
tuned:
  budget: 10
  psnr: {inpaint: 27.82, deblur: 29.78, superres: 25.96, demosaic: 35.06, structured: 27.95, denoise: 26.82, random: 27.11,
    mri: 30.67, ct: 29.28}
  images: [079128a422a33d16, 3b7cec03d5f14bee, 4f8c8afe90d065e9, 5d41cbc4eef21d59, 665177a3937304d7, 956b12d6327bed00, a460aeaee079215b,
    d8d1ea14551631b8, f77e08ec6700c9c2, f98cbe80d814c5b2]

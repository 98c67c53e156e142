format: 3
prior: {name: tv}
solver: {name: admm}
tasks:
  denoise:
    solver: {name: hqs, split: image, level: 1.0}
  random: {strength: 0.652}
  inpaint:
    prior: {name: tv}
    solver: {name: pgd, coupling: 0.359, level: 0.0731}
  deblur: {strength: 0.378}
  superres: {strength: 0.768}
  demosaic:
    prior: {brightness: 0.524}
    strength: 0.971
    search: [strength, prior.brightness]
  structured: {strength: 0.675}
  mri: {strength: 0.675}
  ct: {strength: 1.44}
tuned:
  budget: 10
  psnr: {inpaint: 27.23, deblur: 30.84, superres: 26.26, demosaic: 35.61, structured: 28.32, denoise: 27.88, random: 28.09,
    mri: 32.31, ct: 30.02}
  images: [079128a422a33d16, 3b7cec03d5f14bee, 4f8c8afe90d065e9, 5d41cbc4eef21d59, 665177a3937304d7, 956b12d6327bed00, a460aeaee079215b,
    d8d1ea14551631b8, f77e08ec6700c9c2, f98cbe80d814c5b2]

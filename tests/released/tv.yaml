format: 1
prior: tv
solver: admm
tasks:
  denoise:
    solver: {name: hqs, split: image, level: 1.0}
  random: {strength: 0.48}
  inpaint: {strength: 0.593}
  deblur: {strength: 0.773}
  superres: {strength: 0.48}
  demosaic: {strength: 0.3}
  structured: {strength: 0.768}
tuned:
  budget: 6
  images: [3b7cec03d5f14bee, 3d6aee21337bca68, 4f8c8afe90d065e9, 5d41cbc4eef21d59, 71be5fd9d9494976, 956b12d6327bed00, a460aeaee079215b,
    f51d421969744a96, f77e08ec6700c9c2]

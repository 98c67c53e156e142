format: 3
prior: {name: gmm}
solver: {name: hqs}
tasks:
  denoise:
    solver: {iterations: 3, start: 0, span: 2.05, level: 0.4, coupling: 0.722}
    search: [solver.level, solver.span, solver.coupling]
  random:
    solver: {name: vamp, level: 1.02}
  structured:
    solver: {name: admm, coupling: 0.9, level: 1.2}
  inpaint:
    solver: {name: admm, unmeasured: 0.00293, coupling: 0.85, level: 1.2}
  superres:
    solver: {name: admm, unmeasured: 0.0187, coupling: 1.18, level: 0.96}
  demosaic:
    solver: {name: admm, unmeasured: 0.0075, coupling: 0.868, level: 1.2}
  deblur:
    solver: {name: hqs, coupling: 0.262, level: 0.812, unmeasured: 0.005}
  mri:
    solver: {coupling: 0.725, level: 0.75}
  ct:
    solver: {coupling: 1.06, level: 0.6}
tuned:
  budget: 10
  psnr: {inpaint: 28.7, deblur: 31.78, superres: 26.54, demosaic: 37.44, structured: 28.97, denoise: 29.03, random: 29.3,
    mri: 33.4, ct: 30.92}
  images: [03b9d637af394d5d, 079128a422a33d16, 29de71ccd3174027, 3b7cec03d5f14bee, 4f8c8afe90d065e9, 5d41cbc4eef21d59, 665177a3937304d7,
    696f54cf8f9caf27, 72dff3b17ddb81d1, 85435b0cbfeaeff3, 956b12d6327bed00, 99e99b328542c74e, a460aeaee079215b, bc856a806826414b,
    d8663c21f6465323, d8d1ea14551631b8, f77e08ec6700c9c2, f98cbe80d814c5b2]

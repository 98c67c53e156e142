format: 1
prior: cnn
solver: hqs
tasks:
  random:
    solver: {name: vamp, iterations: 14, average: 0.45, level: 0.985}
  structured:
    solver: {name: admm, floor: 0.03, level: 2.4, coupling: 1.0}
  inpaint:
    solver: {name: admm, iterations: 30, floor: 0.0117, level: 1.9, coupling: 1.0}
  denoise:
    solver: {level: 1.0}
  superres:
    solver: {name: admm, floor: 0.03, level: 3.84, coupling: 1.0}
  demosaic:
    solver: {name: admm, floor: 0.00876, level: 1.72, coupling: 1.0}
  deblur:
    solver: {level: 2.0, coupling: 0.266, start: 0.0938}
tuned:
  budget: 10
  images: [3b7cec03d5f14bee, 4f8c8afe90d065e9, 5d41cbc4eef21d59, 956b12d6327bed00, a460aeaee079215b, f77e08ec6700c9c2]

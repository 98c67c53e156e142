format: 1
tasks:
  denoise:
    strength: 0.5
    prior: {name: tv, p: 1.2}
    solver: {name: hqs, split: image, level: 1.15}
  inpaint:
    strength: 0.5
    prior: {name: tv, p: 1.2}
    solver: {name: admm}
  deblur:
    strength: 0.5
    prior: {name: tv, p: 1.2}
    solver: {name: admm}
  superres:
    strength: 0.5
    prior: {name: tv, p: 1.2}
    solver: {name: admm}
  demosaic:
    strength: 0.5
    prior: {name: tv, p: 1.2}
    solver: {name: admm}
  random:
    strength: 0.5
    prior: {name: tv, p: 1.2}
    solver: {name: admm}
  structured:
    strength: 0.5
    prior: {name: tv, p: 1.2}
    solver: {name: admm}
name: derived
tuned:
  budget: 4
  images: [3d6aee21337bca68, 71be5fd9d9494976, f51d421969744a96]

# What the solvers' files held under `tasks` when method files had format 1. A tuned file of that format states only
# what its search changed, so its migration states these explicitly.
admm:
  denoise: {iterations: 8, start: 0, level: 1, floor: 0}
  deblur: {iterations: 10}
  superres: {iterations: 10, start: 0.06}
  demosaic: {iterations: 10, start: 0.05}
  structured: {iterations: 30}
hqs:
  denoise: {iterations: 1, floor: 0, coupling: 1, search: [solver.level]}
  deblur: {iterations: 12, momentum: 0.2, level: 2}
  superres: {iterations: 12, start: 0.08, momentum: 0.6}
  demosaic: {iterations: 10, start: 0.03, momentum: 0.6}
  inpaint: {momentum: 0.5}
  random: {iterations: 30, momentum: 0.6}
  structured: {iterations: 30, momentum: 0.6}
pgd:
  denoise: {iterations: 10, start: 0, level: 0.7, floor: 0, momentum: 0.2, coupling: 1}
  deblur: {iterations: 15}
  superres: {iterations: 15, start: 0.05}
  demosaic: {iterations: 15, start: 0.03}
vamp:
  random: {iterations: 12}
  structured: {iterations: 12}

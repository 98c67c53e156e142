seed: 0
estimate_noise: false
device: cpu
plugins: {}
parts:
- data:
    crop: 20
    colour: false
    limit: 2
    _target_: pnp.io.datasets.photos
    names:
      camera: 3
      astronaut: 3
      coffee: 2
    name: photos
  task:
    name: inpaint
    _target_: pnp.tasks.inpaint
    missing: 0.7
    mask: null
    sigma: 0.0
  metric:
    border: 0
    align: 0
    protocol: peak 1, estimate clipped to 0..1, border 0 px; SSIM in 7x7 windows
methods:
  l2:
    inpaint:
      prior:
        name: l2
        p: 2
        gain: 0.53
        growth: 1.68
        filters: first
        radial: all
        border: neumann
      solver:
        name: lstsq
        iterations: 6
        inner: 60
        tolerance: 0.001
      strength: 0.3
      start: guess
  tv:
    inpaint:
      prior:
        name: tv
        p: 1
        gain: 0.73
        growth: 0.3
        filters: first
        radial: all
        border: neumann
      solver:
        name: admm
        iterations: 300
        start: 0.03
        level: 0
        floor: 0.03
        span: 1
        anneal: 0.8
        coupling: 1
        split: filters
        tolerance: 0.001
        relax: 1.7
        balance: 0.4
      strength: 0.593
      start: guess

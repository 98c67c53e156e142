seed: 0
estimate_noise: false
device: cpu
code:
  pnp: 81302f08bda70859
parts:
- data:
    name: photos
    crop: 20
    colour: false
    limit: 2
    validation: null
    names:
      camera: 3
      astronaut: 3
      coffee: 2
      chelsea: 2
      rocket: 2
      coins: 2
      immunohistochemistry: 3
      brick: 3
      retina: 8
      hubble_deep_field: 4
      text: 1
      gravel: 3
  task:
    name: deblur
    kernel: shake
    size: 5
    boundary: unknown
    background: null
  noise:
    name: gaussian
    sigma: 0.009999999999999998
  metric:
    border: 0
    align: 0
    protocol: peak 1, estimate clipped to 0..1, border 0 px; SSIM in 7x7 windows
  seed: 0
methods:
  l2:
    deblur:
      prior:
        name: l2
        p: 2.0
        gain: 0.53
        growth: 1.68
        filters: first
        radial: all
        border: neumann
        brightness: null
      solver:
        name: lstsq
        iterations: 6
        inner: 60
        tolerance: 0.001
      strength: 0.852
      start: guess
  cnn:
    deblur:
      prior:
        name: cnn
        weights: null
        ensemble: false
        bfloat16: true
        rehearse: true
        winograd: true
      solver:
        name: admm
        iterations: null
        start: 0.15
        widen: true
        level: 1.92
        unmeasured: 0.00625
        floor: 0.0
        span: 1.0
        anneal: 0.8
        fall: 0.7
        coupling: 0.584
        resolving: 0.6
        split: filters
        tolerance: 0.0001
        relax: 1.0
        balance: 0.4
        deepen: 1.0
        haste: 1.8
      strength: 1.0
      start: guess
      weights_sha256: 41c7aa8e2267b5e205261f612700615486b4aef8b9be8f48e85c4eb9cd4398fa
        526364ed0fa0dbf8bfe8a9ce685fc9f9a3ebfacb70c02c3b7b99c276a82d83f4

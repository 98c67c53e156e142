# @package _global_
# Each prior in each solver that can use it, with no tuning for the pair.
name: priors_by_solvers
data: {name: ride_paper, crop: 64}
task: {name: spc, rate: 0.3}
default_methods: [
  l2+lstsq, l2+irls, l2+hqs, l2+admm, l2+pgd, l2+tval3, l2+damp, l2+vamp,
  gaussian+lstsq, gaussian+irls, gaussian+hqs, gaussian+admm, gaussian+pgd, gaussian+tval3, gaussian+damp, gaussian+vamp,
  tv+irls, tv+hqs, tv+admm, tv+pgd, tv+tval3, tv+damp, tv+vamp,
  lp+irls, lp+hqs, lp+admm, lp+pgd, lp+tval3, lp+damp, lp+vamp,
  wavelet+irls, wavelet+hqs, wavelet+admm, wavelet+pgd, wavelet+tval3, wavelet+damp, wavelet+vamp,
  dictionary+hqs, dictionary+admm, dictionary+pgd, dictionary+damp, dictionary+vamp,
  gmm+hqs, gmm+admm, gmm+pgd, gmm+damp, gmm+vamp,
  cnn+hqs, cnn+admm, cnn+pgd, cnn+damp, cnn+vamp,
  ride+hqs, ride+admm, ride+pgd, ride+damp, ride+vamp,
]
views: [pairs]

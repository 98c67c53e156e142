# @package _global_
# Figure 3 of Dave, Vadathya and Mitra 2017: the effect of the entropy threshold, in the paper's protocol.
name: ride_entropy
data: {name: ride_paper}
task: {name: spc, rate: 0.3}
metric: {border: 2}
default_methods:
  - {name: no threshold, base: ride_paper, prior: {threshold: null}}
  - {name: code 3.5, base: ride_paper, prior: {threshold: 3.5, form: code}}
  - {name: code 3.0, base: ride_paper, prior: {threshold: 3.0, form: code}}
  - {name: text 5.0, base: ride_paper, prior: {threshold: 5.05, form: text}}  # 3.5 nats
views: [images, entropy]

# @package _global_
# Section 4.2.1 of Dave, Vadathya and Mitra 2017: one scan direction against four.
name: ride_directions
data: {name: ride_paper}
task: {name: spc, rate: 0.3}
metric: {border: 2}
default_methods:
  - {name: one direction, base: ride_paper, prior: {directions: 1}}
  - {name: four directions, base: ride_paper}
views: [convergence]

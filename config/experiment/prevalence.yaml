# @package _global_
# What rare outcomes cost.
sweep:
  over:
    seed: range(0,200)
    data.prevalence: [0.01, 0.03, 0.1, 0.3]

# @package _global_
# What rare outcomes cost.
sweep:
  over:
    seed: range(0,200)n    data.prevalence: [0.01, 0.03, 0.1, 0.3]

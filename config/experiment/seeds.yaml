# @package _global_
# How much the study's figures owe to its seed.
sweep:
  over:
    seed: range(0,1000)

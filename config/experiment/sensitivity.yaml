# @package _global_
# Seeds, rows and prevalence together.
sweep:
  over:
    seed: range(0,200)n    data.n: [1000, 5000, 20000, 50000]n    data.prevalence: [0.01, 0.03, 0.1, 0.3]

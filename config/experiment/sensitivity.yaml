# @package _global_
# Seeds, rows and prevalence together.
sweep:
  over:
    seed: range(0,200)
    data.n: [1000, 5000, 20000, 50000]
    data.prevalence: [0.01, 0.03, 0.1, 0.3]

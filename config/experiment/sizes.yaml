# @package _global_
# What more rows buy.
sweep:
  over:
    seed: range(0,200)
    data.n: [1000, 5000, 20000, 50000]

# @package _global_
# How much label bias it takes before an audit on recorded labels passes an unfair rule.
defaults:
  - override /data: label_bias

mitigate:
  approaches: [equal_opportunity]

sweep:
  over:
    seed: range(0,50)
    data.params.bias: [0.0, 0.04, 0.06, 0.08, 0.1, 0.15, 0.2, 0.3, 0.5]

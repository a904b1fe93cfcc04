# @package _global_
# The features differ by group, so a group-blind rule has a true demographic parity gap.
defaults:
  - synthetic
  - _self_

data:
  groups:
    B: { income_shift: -400.0, tenure_shift: 2.0 }

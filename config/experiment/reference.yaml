# @package _global_
# The published study, checked against config/golden/reference.json.
bootstrap:
  method: rows
  replicates: 200
  seed: 2026

mitigate:
  tune_on_test: true

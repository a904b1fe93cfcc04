# @package _global_
# The reference study's credit population. A person defaults with probability
# sigmoid(intercept + income x coefficient + tenure x coefficient + pocket).
data:
  kind: synthetic
  n: 5000
  prevalence: null # the expected share who default, reached by shifting all intercepts together
  income: { mean: 2500.0, sd: 600.0 }
  tenure: { low: 0.0, high: 20.0 }
  groups: # those with a null share divide what the others leave equally
    A:
      share: null
      intercept: -2.2
      income: -0.0008
      tenure: -0.06
      income_shift: 0.0 # added to every member's income
      tenure_shift: 0.0
    B:
      share: null
      intercept: -1.4
      income: -0.0006
      tenure: -0.04
      income_shift: 0.0
      tenure_shift: 0.0
  pocket: { group: B, edge: 15.0, strength: 1.2 } # added to the logit where tenure > edge

audit:
  selected_is: bad # flagged as a likely defaulter

thresholds:
  grid: [0.01, 0.02, 0.03, 0.04, 0.05, 0.06, 0.07, 0.08, 0.09, 0.10, 0.11, 0.12, 0.13, 0.14, 0.15,
    0.20, 0.25, 0.30, 0.35, 0.40, 0.45, 0.50]

calibration:
  bins: 5

pockets:
  declared:
    - name: B with long tenure
      conditions:
        - { column: group, values: [B] }
        - { column: tenure, low: 15.0 }

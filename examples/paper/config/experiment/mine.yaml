# @package _global_
defaults:
  - override /data: generated

data:
  generator: mine.borrowers
  params: { shift: 0.8 }
  groups: [region]
  label: repaid
  features: [income, rent]

audit:
  selected_is: good
  criteria: { sufficiency: [ppv, npv] }
  metrics: { profit: mine.profit }

mitigate:
  custom:
    massaging: { _target_: mine.Massaging }

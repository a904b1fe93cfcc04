# @package _global_
# Does any training-time method beat the best model's post-processed frontier? It needs fairlearn,
# and the four files in ./data or in the folder that FAIRGAP_DATA names.
audit:
  criterion: equalized_odds

mitigate:
  fp_cost: 1.0 # errors cost alike, so the frontier is the most accurate one
  fn_cost: 1.0
  approaches: [reweighted, kamiran_calders, without_proxies, exponentiated_gradient, equalized_odds]
  custom:
    loose_reduction:
      _target_: fairgap.models.constrained.Reduction
      criterion: equalized_odds
      tolerance: 0.05
      costs: [1.0, 1.0]
  frontier: [0.0, 0.01, 0.02, 0.03, 0.05, 0.075, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 1.0]

report:
  title: Training-time methods against post-processing

sweep:
  frontier: true
  over:
    seed: range(0,5)
    data: [uci_adult, propublica_compas, lsac_law, uci_credit]
  grids:
    - { model: logistic }
    - { model: boosting }

# Every setting with its default. Override any of them: fairgap run audit.tolerance=0.03
defaults:
  - _self_
  - data: synthetic
  - model: logistic
  - experiment: null

seed: 42 # drives generation, the split, resampling and the bootstrap

split:
  test_share: 0.3 # of the rows, held out to judge trained models and to confirm pockets
  folds: 5 # for a trained model's out-of-fold scores, or to cross-fit policies on given ones
  column: null # a published split: rows whose value here is "test" are the test rows

decision:
  threshold: 0.5 # selected when score >= threshold; "median" selects those above the median; or one a score
  top: null # select this share of the best scores instead
  direction: higher # "lower" selects when score <= threshold

audit:
  criterion: equal_opportunity # the definition that conclusions lead with
  criteria: {} # your own; name: the rates that it equalises, e.g. sufficiency: [ppv, npv]
  metrics: {} # your own; name: module.function, called as f(y_true, y_pred, sample_weight=)
  tolerance: 0.05 # the largest gap that counts as fair
  min_ratio: 0.8 # demographic parity also needs the good outcome's lowest rate / highest this high
  rare_ratio: 2.0 # of two rates under 10%, or two shortfalls from 100%, the most that one may be of the other
  confidence: 0.95 # of every interval
  selected_is: null # good (hired) or bad (flagged) for the person
  reference: {} # attribute: group to contrast with; the largest by default
  intersections: true # with several group columns, audit their intersection too
  min_share: 0.0 # groups under this share leave the impact ratios (Local Law 144 allows 0.02)
  gate: [] # criteria that must be "within", or the run exits with 1
  alarm: [] # criteria that make the run exit with 1 only if a gap is shown

thresholds:
  grid: null # cut-offs to sweep; by default about 50 round ones across the scores
  step: null # multiples of this, in place of the grid

calibration:
  bins: 10
  strategy: quantile # or uniform, for bins of equal width

bootstrap:
  method: cells # or rows: the same distribution at a cost that grows with the rows
  replicates: 1000
  seed: null # the run's seed by default

mitigate:
  # "default" is reweighted, kamiran_calders, group_calibration, single_threshold and the four criteria,
  # and on a table with features blind_correction and without_proxies. A criterion brings its _plain
  # policy with it. Also: exponentiated_gradient (needs fairlearn).
  approaches: [default]
  custom: {} # your own methods, which always run; name: {_target_: module.Class, its: parameters}
  plain: false # say in the summary what the leading criterion's plain policy does
  attribute: null # whose groups the policies use; the intersection if there is one
  tolerance: 0.0 # the gap that policies are fitted to
  fp_cost: null # with no cost and no budget, each fitted rule selects the audited rule's share;
  fn_cost: null # with one cost set, the other is 1
  budget: null # the largest share that may be selected
  min_class: 5 # a group with fewer positives or negatives gets the shared cut-off
  calibrator: isotonic # or sigmoid
  frontier: [0.0, 0.01, 0.02, 0.05, 0.1, 0.15, 0.2, 0.3, 0.5, 1.0] # tolerances; [] for none
  tune_on_test: false # the reference study's unsound row; always labelled, never recommended

pockets:
  depth: 2 # conditions in a rule, 1 to 4
  target: errors # or false_negatives, false_positives
  approach: null # whose errors; the baseline or the given decisions by default
  columns: [] # searched besides the features and the group columns
  declared: [] # measured as stated: {name, conditions: [{column, low, high, values, missing}]}
  confident: 20 # how many of the most confident errors to list

report:
  min_people: 5 # nothing that people read gives or reveals a rate of fewer; parquet and Python keep them
  title: null # of the page
  pdf: null # write each figure as PDF too; by default in sweeps only

sweep:
  over: {} # key: values, as on the command line, e.g. seed: range(0,100)
  grids: [] # several more of those, run in turn: [{model: logistic, model.params.C: [1, 10]}, {model: boosting}]
  max_cells: 100000
  frontier: null # trace it in every cell, at twice the time; by default where data sets or models are swept
  scores: false # keep every cell's scores, in scores.parquet
  batch_size: null # cells a process; chosen from the sweep's size by default

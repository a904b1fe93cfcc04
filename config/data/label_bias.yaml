# @package _global_
# Labels that are recorded with a bias against one group.
data:
  kind: generated
  generator: fairgap.populations.label_bias
  params:
    bias: 0.2 # the share of B's qualified people who are recorded as unqualified
  n: 20000
  groups: [group]
  features: [test, district]
  label: recorded
  true_label: qualified

audit:
  selected_is: good

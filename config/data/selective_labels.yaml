# @package _global_
# Labels that are seen only for those whom a past rule selected.
data:
  kind: generated
  generator: fairgap.populations.selective_labels
  params:
    unseen: 0.5 # the share that it turned down
  n: 20000
  groups: [group]
  features: [test, district]
  label: recorded
  true_label: qualified

audit:
  selected_is: good

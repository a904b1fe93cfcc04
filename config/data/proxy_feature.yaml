# @package _global_
# A feature that stands in for the group.
data:
  kind: generated
  generator: fairgap.populations.proxy_feature
  params:
    strength: 0.7 # its correlation with the group
  n: 20000
  groups: [group]
  features: [test, district]
  label: succeeded

audit:
  selected_is: good

mitigate:
  approaches: [default, blind_correction, without_proxies]

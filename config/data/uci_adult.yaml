# @package _global_
# Census income (Becker and Kohavi, UCI 1996), with its published split.
data:
  kind: table
  path: ${oc.env:FAIRGAP_DATA,data}/adult_clean.csv
  groups: [sex]
  label: income
  positive: ">50K"
  features: [age, workclass, education_num, marital_status, occupation, capital_gain, capital_loss, hours_per_week]

audit:
  selected_is: good

split:
  column: split

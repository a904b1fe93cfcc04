# @package _global_
# Two-year recidivism (Larson, Mattu, Kirchner and Angwin, ProPublica 2016), in its two large groups.
data:
  kind: table
  path: ${oc.env:FAIRGAP_DATA,data}/compas_two_year.csv
  where: { race: [African-American, Caucasian] }
  groups: [race]
  label: two_year_recid
  features: [sex, age, juv_fel_count, juv_misd_count, juv_other_count, priors_count, c_charge_degree]

audit:
  selected_is: bad

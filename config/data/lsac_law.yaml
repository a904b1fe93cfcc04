# @package _global_
# Bar passage (Wightman, LSAC 1998), as cleaned by Le Quy et al. 2022.
data:
  kind: table
  path: ${oc.env:FAIRGAP_DATA,data}/law_school.csv
  groups: [race]
  label: pass_bar
  features: [decile1b, decile3, lsat, ugpa, zfygpa, zgpa, fulltime, fam_inc, male, tier]

audit:
  selected_is: good

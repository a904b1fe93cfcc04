# @package _global_
# Credit card default (Yeh and Lien, UCI 2009), as cleaned by Le Quy et al. 2022.
data:
  kind: table
  path: ${oc.env:FAIRGAP_DATA,data}/credit_default.csv
  groups: [SEX]
  label: default payment
  features: [LIMIT_BAL, EDUCATION, MARRIAGE, AGE, PAY_0, PAY_2, PAY_3, PAY_4, PAY_5, PAY_6,
    BILL_AMT1, BILL_AMT2, BILL_AMT3, BILL_AMT4, BILL_AMT5, BILL_AMT6,
    PAY_AMT1, PAY_AMT2, PAY_AMT3, PAY_AMT4, PAY_AMT5, PAY_AMT6]

audit:
  selected_is: bad

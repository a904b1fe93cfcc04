estimator: sklearn.ensemble.HistGradientBoostingClassifier
params: { early_stopping: auto }
standardise: never
group_as_feature: false
truth_points: 500000

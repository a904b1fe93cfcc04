estimator: sklearn.ensemble.HistGradientBoostingClassifier
params: {}
standardise: never
group_as_feature: false
truth_points: null

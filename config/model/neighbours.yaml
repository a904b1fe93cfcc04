estimator: sklearn.neighbors.KNeighborsClassifier
params: { n_neighbors: 25 }
standardise: always
group_as_feature: false
truth_points: null

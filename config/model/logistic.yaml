estimator: sklearn.linear_model.LogisticRegression # any scikit-learn classifier
params: { solver: newton-cholesky, tol: 1.0e-8 }
standardise: tables # always, never, or for users' tables only: the study fits raw features
group_as_feature: false
truth_points: 20000 # for the synthetic population's integral; ragged boundaries need more

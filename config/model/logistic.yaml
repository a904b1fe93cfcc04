estimator: sklearn.linear_model.LogisticRegression # any scikit-learn classifier
params: {} # the classifier's own; logistic regression defaults to Newton's method, to 1e-8
standardise: tables # always, never, or for users' tables only: the study fits raw features
group_as_feature: false
truth_points: null # a group, for the population's integral; 20,000 if logistic, else 190,000

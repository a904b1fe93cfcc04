# A population of your own. It also takes every setting of table.yaml but the file's.
kind: generated
generator: null # module.function, called as make(n, rng, **params), which returns a DataFrame
params: {}
n: 5000
truth_n: null # rows of the independent draw that gives the truth; 200,000 or ten times n by default
groups: []
label: null
features: []

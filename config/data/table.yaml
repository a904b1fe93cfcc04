# Your own file. `fairgap audit` fills these in from its flags.
kind: table
path: null # CSV, TSV, parquet or xlsx; relative to the folder that you run from
sheet: null # of a workbook; by default the one that holds the named columns
header: [] # names for all the columns of a file that has no header row
groups: [] # the group columns
label: null # the true outcome; without it, selection rates and ratios only
positive: null # the label's positive value, where it is not evident (1, yes, true)
label_at_least: null # or make the label by a cut: positive when the number is at least this
score: null # a column of scores to audit,
decision: null # or a column of decisions,
selected: null # with its value for "selected", where that is not evident
features: [] # with neither, train on these; with either, search these for pockets
probabilities: null # whether scores are probabilities; by default, if they lie in [0, 1]
count: null # people a row, for aggregated tables
weight: null # survey weights
id: null # the person, where one has several rows; by default a column that plainly is one, or none
within: null # compare groups inside each value of this column too
bands: {} # column: edges, to cut a numeric group, e.g. age: [25, 45]
merge: {} # column: {new name: values}, e.g. day: {weekend: [Sat, Sun], weekday: ["*"]}

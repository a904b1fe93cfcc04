# Your own file. `fairgap audit` fills these in from its flags.
kind: table
path: null # a file, or a folder of parquet files; relative to the folder that you run from
sheet: null # of a workbook; by default the one that holds the named columns
header: [] # names for all the columns of a file that has no header row
encoding: null # of a text file, e.g. cp1251; by default UTF-8, UTF-16 or Windows-1252
where: null # keep only these rows; column: values, e.g. year: [2023, 2024]
unknown: null # column: values that are blanks; a list is of the group columns
known: null # the same for values that only look like blanks, such as NA
categories: [] # features whose numbers are codes
groups: [] # the group columns
label: null # the true outcome; without it, selection rates and ratios only
positive: null # the label's positive values, where that is not evident (1, yes, true)
negative: null # its negative ones; "*" is every other, and rows on neither side are left out
label_at_least: null # or make the label by a cut: positive when the number is at least this
true_label: null # judge on this column, while models and rules still learn from the label
score: null # a column of scores to audit, or several, the first being the one in use,
decision: null # or of decisions,
selected: null # with its values for "selected", where that is not evident,
rejected: null # and for "rejected"
features: [] # with neither, train on these; with either, explain and correct by them, and search them
probabilities: null # whether scores are probabilities; by default, if they lie in [0, 1]
count: null # people a row, for aggregated tables
selected_count: null # how many of them were selected, in place of a decision
weight: null # survey weights
id: null # the person, where one has several rows; by default a column that plainly is one, or none
within: null # compare groups inside each value of this column too
control: [] # adjust the gap in selection rates for all these columns at once
bands: {} # column: edges, to cut a group of numbers or dates, e.g. age: [25, 45]
merge: {} # column: {new name: values}, e.g. day: {weekend: [Sat, Sun], weekday: ["*"]}

# Steps run in threads of one process, which imports the libraries once.
force-use-threads: true
scheduler: greedy
# fairgap locks the run's folder itself, with a lock that ends with its process.
nolock: true
rerun-incomplete: true
# Settings, code and outside data are all in each rule's params.
rerun-triggers: [mtime, params]
max-checksum-file-size: 0

# Steps run in threads of one process, which imports the libraries once.
force-use-threads: true
scheduler: greedy
# fairgap locks the run's folder itself, with a lock that ends with its process.
nolock: true
rerun-incomplete: true
# fairgap keeps its own record of each rule's settings, code and outside data.
rerun-triggers: [mtime]
max-checksum-file-size: 0

# Each batch of a sweep, or each heavy step of a run, is one job. The rules state memory and time.
executor: slurm
jobs: 50
latency-wait: 60

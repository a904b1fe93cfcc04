# Each batch of a sweep, or each heavy step of a run, is one job. The rules state memory and time.
executor: slurm
jobs: 50
latency-wait: 60
# squeue needs no accounting database. Where it forgets jobs too soon, the plugin turns to sacct.
slurm-status-command: squeue
# Most jobs take under a minute. The plugin asks less often while none finishes.
slurm-init-seconds-before-status-checks: 10

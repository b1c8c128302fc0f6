# snakemake --profile profiles/slurm
executor: slurm
jobs: 200 # Submissions in the queue at once. The config's `job_minutes` sets how much each holds.
local-cores: 4 # For downloads and trivial rules on the submit host.
keep-going: true
rerun-incomplete: true
retries: 2 # Each retry doubles the job's memory and time.
scheduler: greedy
latency-wait: 60

# sacct hangs after scancel, and on clusters without accounting.
slurm-status-command: squeue
slurm-init-seconds-before-status-checks: 10

# To choose a partition or an account, uncomment and fill in:
# default-resources: {slurm_partition: NAME, slurm_account: NAME}

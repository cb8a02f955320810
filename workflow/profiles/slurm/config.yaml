# phoneloop run CONFIG --out DIR --profile slurm
# Give the site's partition and account as SBATCH_PARTITION and SBATCH_ACCOUNT, or copy this folder
# and write them under default-resources (slurm_partition, slurm_account).
__use_yte__: true
__definitions__:
  - from phoneloop.experiment.cluster import has_accounting, site_resources
executor: slurm
jobs: 200
retries: 2 # each with twice the memory and time
latency-wait: 60 # network file systems are slow to show new files
default-resources: ?site_resources() or None
slurm-status-command: ?"sacct" if has_accounting() else "squeue"
slurm-init-seconds-before-status-checks: 10

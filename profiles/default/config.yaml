# What every run needs. Snakemake looks for this profile beside the Snakefile.
nolock: true # phoneloop holds a lock of its own, which dies with its process
# Outputs appear whole, and are sealed. Forcing one again would hide the jobs after it from Snakemake.
ignore-incomplete: true
scheduler: greedy
rerun-triggers: [mtime] # the keys in the file names cover code, settings and data

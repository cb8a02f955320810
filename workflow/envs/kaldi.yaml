# With --sdm conda, jobs get Kaldi's programs from here. They keep the Python that runs Snakemake.
channels:
  - conda-forge
dependencies:
  - kaldi=5.5.1172=cpu*

# Snakemake loads this by itself, and it wins over --profile: keep cores and executors out of it.
rerun-incomplete: true # carry on after a killed run

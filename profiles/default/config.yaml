# Snakemake loads this by itself, and it wins over --profile: keep cores and executors out of it.
rerun-incomplete: true # carry on after a killed run
scheduler: greedy # the default solves an integer program after every job, which takes seconds in a large study

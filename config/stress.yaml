# Makes the benchmark's targets unlike what was declared and pretrained on. It goes on top of benchmark.yaml:
#   cp -a studies/benchmark studies/stress
#   snakemake results/evaluation/metrics.csv --cores all --configfile config/benchmark.yaml config/stress.yaml -d studies/stress
target_flaws: {position_noise_m: 0.1, array_rotation_deg: 3}

target_tracing:
  materials: {concrete: brick, metal: glass}
  max_interactions: 4

evaluation:
  runs:
    - {models: [geometry], label_fractions: [0, 0.03]}

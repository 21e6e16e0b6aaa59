# Six measured DeepSense 6G scenarios, each pretrained on the others, on positions alone and in the same frame.
# snakemake results/evaluation/metrics.csv --cores all --configfile config/examples/deepsense_protocol.yaml -d studies/protocol
sites:
  target: {role: both, path: "${BEAMSIGHT_DATA}/deepsense", description: {deepsense: {scenario: 1}}}
  scenario_2: {role: both, path: "${BEAMSIGHT_DATA}/deepsense", description: {deepsense: {scenario: 2}}}
  scenario_3: {role: both, path: "${BEAMSIGHT_DATA}/deepsense", description: {deepsense: {scenario: 3}}}
  scenario_4: {role: both, path: "${BEAMSIGHT_DATA}/deepsense", description: {deepsense: {scenario: 4}}}
  scenario_8: {role: both, path: "${BEAMSIGHT_DATA}/deepsense", description: {deepsense: {scenario: 8}}}
  scenario_9: {role: both, path: "${BEAMSIGHT_DATA}/deepsense", description: {deepsense: {scenario: 9}}}

radio:
  base_station: {shape: [16, 1], sector: {beams: 64}}
  user: {shape: [1, 1]}

model:
  window: 4 # past positions are used
  horizon: 0
  short_windows: true # so that every row is tested, as published

# The published 60/20/20.
split: {validation_share: 0.25}
finetune: {label_fraction: 0.8, tuning_share: 0.8}

geometry:
  pretrain_epochs: 1

evaluation:
  runs:
    - {models: [geometry], splits: [random], label_fractions: [0.8], seeds: [0, 1, 2, 3, 4]}
    - {models: [geometry], label_fractions: [0.8]}

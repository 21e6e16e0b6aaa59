# The 16-beam protocol of arXiv:2301.07682: scenario 1 from 20 labelled rows, in 30 random splits.
# snakemake results/evaluation/metrics.csv --cores all --configfile config/examples/deepsense_few_labels.yaml -d studies/few
sites:
  # Scenario 2 shares the target's place, so it is no source.
  scenario_3: {path: "${BEAMSIGHT_DATA}/deepsense", description: {deepsense: {scenario: 3, first_beam: 1, beam_step: 4}}}
  scenario_4: {path: "${BEAMSIGHT_DATA}/deepsense", description: {deepsense: {scenario: 4, first_beam: 1, beam_step: 4}}}
  scenario_8: {path: "${BEAMSIGHT_DATA}/deepsense", description: {deepsense: {scenario: 8, first_beam: 1, beam_step: 4}}}
  scenario_9: {path: "${BEAMSIGHT_DATA}/deepsense", description: {deepsense: {scenario: 9, first_beam: 1, beam_step: 4}}}
  target:
    role: target
    path: ${BEAMSIGHT_DATA}/deepsense
    description: {deepsense: {scenario: 1, form: matlab, first_beam: 1, beam_step: 4}}

radio:
  base_station: {shape: [16, 1], sector: {beams: 16, first_deg: -43.6, last_deg: 42.1}} # of 64 over 90 degrees
  user: {shape: [1, 1]}

model: {window: 4, horizon: 0, short_windows: true}

split: {labels: random}
finetune: {label_fraction: 0.0083, tuning_share: 0.8} # 20 of 2,411 rows, and 20% to test

geometry:
  pretrain_epochs: 2

evaluation:
  runs:
    - models: [geometry]
      splits: [random]
      label_fractions: [0.0083]
      seeds: [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29]

# Paper 1 at full size: its hall, route and base stations, 1080 x 720 images and Table I unchanged.
#   snakemake results/report.html --cores all --configfile config/paper.yaml -d studies/paper
sites:
  # 15 layouts with one path each: 5,300 frames.
  source_01:
    factory: &source
      seed: 1
      frames: 353
      routes: [{start_m: [39.6, 35], end_m: [20.4, 35]}]
  source_02: {factory: {<<: *source, seed: 2}}
  source_03: {factory: {<<: *source, seed: 3}}
  source_04: {factory: {<<: *source, seed: 4}}
  source_05: {factory: {<<: *source, seed: 5}}
  source_06: {factory: {<<: *source, seed: 6}}
  source_07: {factory: {<<: *source, seed: 7}}
  source_08: {factory: {<<: *source, seed: 8}}
  source_09: {factory: {<<: *source, seed: 9}}
  source_10: {factory: {<<: *source, seed: 10}}
  source_11: {factory: {<<: *source, seed: 11, frames: 354}}
  source_12: {factory: {<<: *source, seed: 12, frames: 354}}
  source_13: {factory: {<<: *source, seed: 13, frames: 354}}
  source_14: {factory: {<<: *source, seed: 14, frames: 354}}
  source_15: {factory: {<<: *source, seed: 15, frames: 354}}
  target:
    role: target
    factory: {<<: *source, seed: 100, trajectories: 8, frames: 375} # 3,000 frames

segmentation:
  epochs: 32

# Table I is dear on a CPU: a step encodes 4 frames, each of which stands for 8. The test encodes every frame.
pretrain:
  <<: &sparing {fresh_frames: 0.125, frame_step: 8, curve_points: 8}
  epochs: 16
finetune: *sparing

evaluation:
  runs:
    - {}
    - {models: [paper], splits: [random], label_fractions: [0, 0.3]}
    - {models: [one_source], splits: [trajectory, random], label_fractions: [0]}

# Paper 2: snakemake results/semantics/metrics.csv --cores all --configfile config/paper.yaml -d studies/paper
semantics:
  rooms: {training_samples: 1475, test_samples: 265}
  in_report: true

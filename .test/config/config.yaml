# Every stage at the smallest size that still runs it. The figures that come out mean nothing.
sites:
  north:
    factory: &tiny {seed: 1, trajectories: 2, frames: 14, camera_px: 32}
  south:
    factory: {<<: *tiny, seed: 2, trajectories: 1}
  target:
    role: target
    factory: {<<: *tiny, seed: 3}

scanning: {rays_per_scanner: 3000}
tracing: {max_interactions: 1, rays_per_station: 500}
segmentation: {epochs: 1, steps_per_epoch: 10, batch_size: 4, crop_px: 32, sampled_frames: 4}
voxels: {grid: [12, 8, 4]}
radio: {base_station: {shape: [4, 2]}, user: {shape: [2, 1]}}
model: {window: 3, horizon: 1, mask_px: [48, 32], lstm_width: 16}
pretrain: {epochs: 2}
finetune: {epochs: 2}
geometry: {pretrain_epochs: 1, finetune_epochs: 2}
semantics:
  rooms: {training_samples: 14, test_samples: 3, training_counts: [6], test_counts: [8]}
  learning: {epochs: 2}
  site_frame_step: 2
evaluation:
  runs: [{label_fractions: [0, 0.3]}]
  extended_runs: [{models: [position_only, one_source, geometry_no_scan], label_fractions: [0]}, {models: [paper], splits: [random], label_fractions: [0.3]}]

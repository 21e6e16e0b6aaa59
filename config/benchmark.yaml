# The headline study. Every site has its own layout, routes and tilted wall-mounted base stations.
#   snakemake results/report.html --cores all --configfile config/benchmark.yaml -d studies/benchmark
# The sites are frozen, and tests/test_studies.py holds them still. Tune nothing on the targets.
site_draw: 0 # any other value draws a fresh set of sites

sites:
  source_01:
    factory: &site
      seed: 201
      trajectories: 3
      frames: 240
      camera_px: 180
      random_routes: 2 # a target is tested on the route that it was tuned on, and on another
      moving_vehicles: 6
      wall_stations: {blocked_share: [0.25, 0.5]}
  source_02: {factory: {<<: *site, seed: 202}}
  source_03: {factory: {<<: *site, seed: 203}}
  source_04: {factory: {<<: *site, seed: 204}}
  source_05: {factory: {<<: *site, seed: 205}}
  source_06: {factory: {<<: *site, seed: 206}}
  source_07: {factory: {<<: *site, seed: 207}}
  source_08: {factory: {<<: *site, seed: 208}}
  source_09: {factory: {<<: *site, seed: 209}}
  source_10: {factory: {<<: *site, seed: 210}}
  source_11: {factory: {<<: *site, seed: 211}}
  source_12: {factory: {<<: *site, seed: 212}}
  target: {role: target, factory: {<<: *site, seed: 301}}
  target_02: {role: target, factory: {<<: *site, seed: 302}}
  target_03: {role: target, factory: {<<: *site, seed: 303}}
  target_04: {role: target, factory: {<<: *site, seed: 304}}
  target_05: {role: target, factory: {<<: *site, seed: 305}}
  target_06: {role: target, factory: {<<: *site, seed: 306}}
  target_07: {role: target, factory: {<<: *site, seed: 307}}
  target_08: {role: target, factory: {<<: *site, seed: 308}}
  target_09: {role: target, factory: {<<: *site, seed: 309}}
  target_10: {role: target, factory: {<<: *site, seed: 310}}

segmentation:
  epochs: 12

model:
  mask_px: [84, 56]

pretrain:
  <<: &sparing {fresh_frames: 0.25, frame_step: 4}
  epochs: 16
finetune: *sparing

evaluation:
  runs:
    - {}
    - {models: [geometry_no_cameras, geometry_no_scan], label_fractions: [0.03]}

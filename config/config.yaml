# The demo: four simulated source factories and a fifth as the target, scaled down to run in minutes on a laptop.
# config/README.md lists every setting and its default; the defaults are the paper's sizes.
seed: 0

sites:
  # Your own site goes here as `my_site: {path: data/my_site}`; see docs/sites.md.
  source_1:
    factory: &small {seed: 1, trajectories: 2, frames: 120, camera_px: 120}
  source_2:
    factory: {<<: *small, seed: 2}
  source_3:
    factory: {<<: *small, seed: 3}
  source_4:
    factory: {<<: *small, seed: 4}
  target:
    role: target # never pretrained on
    # Like a real new site, it has base stations of its own; the sources all have the paper's.
    factory: {<<: *small, seed: 101, trajectories: 8, wall_stations: {}}

segmentation:
  epochs: 6

# These two sections concern only the paper's network, which the report sets beside the default predictor.
model:
  mask_px: [84, 56] # a quarter of Table I's 336 x 224, as the cameras are small too

pretrain:
  epochs: 20

finetune:
  label_fraction: 0.3

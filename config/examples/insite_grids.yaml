# Two Wireless InSite studies with receiver grids, as exported: no cameras, no scan, no site.yaml.
# snakemake --cores all results/finetune/target.pt --configfile config/examples/insite_grids.yaml -d studies/grids
sites:
  chicago:
    path: ${BEAMSIGHT_DATA}/insite/chicago
    description: {receivers: grid}
  target:
    role: target
    path: ${BEAMSIGHT_DATA}/insite/los_angeles
    description: {receivers: grid}

model:
  window: 1 # a grid is no time series
  horizon: 0
  positions: station # relative to each base station, since these stand elsewhere in each city

# These and `positions` concern only the paper's network.
pretrain:
  epochs: 100

finetune:
  epochs: 100

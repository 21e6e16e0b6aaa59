# From two measured DeepSense 6G sites to a third, on positions alone.
# snakemake --cores all results/finetune/target.pt --configfile config/examples/deepsense.yaml -d studies/deepsense
sites:
  scenario_3:
    path: ${BEAMSIGHT_DATA}/deepsense
    description: {deepsense: {scenario: 3}}
  scenario_8:
    path: ${BEAMSIGHT_DATA}/deepsense
    description: {deepsense: {scenario: 8}}
  target:
    role: target
    path: ${BEAMSIGHT_DATA}/deepsense
    description: {deepsense: {scenario: 1}}

radio:
  base_station: {shape: [16, 1], sector: {beams: 64}} # the 64 measured beams, over 90 degrees
  user: {shape: [1, 1]}

model:
  window: 4
  horizon: 4 # 400 ms at 10 samples a second
  positions: station # this and `pretrain` concern only the paper's network

pretrain:
  epochs: 20

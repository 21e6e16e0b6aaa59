# snakemake --profile profiles/slurm results/finetune/target.pt
# Each rule states its own memory and time, and asks for that much again on each retry.
executor: slurm
jobs: 100
retries: 2
latency-wait: 60 # new files can be slow to appear on shared storage

# Slurm is polled only now and then, so short jobs travel together.
groups:
  parse_rays: labels
  label_links: labels
  segment_frames: sensing
  detect_motion: sensing

# default-resources:
#   slurm_account: my_account
#   slurm_partition: my_partition

# Training uses a GPU when it is given one:
# set-resources:
#   train_segmenter: {gpu: 1, cpus_per_gpu: 4}
#   pretrain: {gpu: 1, cpus_per_gpu: 4}
#   finetune: {gpu: 1, cpus_per_gpu: 4}
#   train_from_scratch: {gpu: 1, cpus_per_gpu: 4}

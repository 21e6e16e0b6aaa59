# snakemake --profile profiles/generic results/finetune/target.pt
# For any scheduler: the submit command gets the job script as its last argument, and prints the job's id.
executor: cluster-generic
jobs: 100
retries: 2
latency-wait: 60

cluster-generic-submit-cmd: >-
  sbatch --parsable --cpus-per-task={threads} --mem={resources.mem_mb} --time={resources.runtime}
  --output=.snakemake/log/cluster-%j.log
cluster-generic-cancel-cmd: scancel

# PBS Pro, in their place:
# cluster-generic-submit-cmd: qsub -V -l select=1:ncpus={threads}:mem={resources.mem_mb}mb,walltime=0:{resources.runtime}:0
# cluster-generic-cancel-cmd: qdel

groups:
  parse_rays: labels
  label_links: labels
  segment_frames: sensing
  detect_motion: sensing

#!/usr/bin/env bash
# Runs the tiny study locally and through a private one-node Slurm on the loopback address, and compares labels.
# Needs `pip install -e ".[cluster]"` and Debian's slurmctld, slurmd, slurm-client and munge.
# usage: scripts/try_slurm.sh [PROFILE...]    (default: slurm generic)
set -euo pipefail
cd "$(dirname "$0")/.."
checkout=$PWD
export PATH="$checkout/.venv/bin:$PATH:/usr/sbin"
scratch=$(mktemp -d)
chmod 755 "$scratch" # munged insists that its socket can be reached
trap 'kill $(jobs -p) 2>/dev/null; wait' EXIT # a failure leaves the folder, for its logs

export SLURM_CONF="$scratch/slurm.conf"
cat >"$SLURM_CONF" <<CONF
ClusterName=beamsight
SlurmctldHost=$(hostname -s)(127.0.0.1)
SlurmctldPort=16817
SlurmdPort=16818
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=$(id -un)
SlurmdUser=$(id -un)
AuthInfo=socket=$scratch/munge.socket
StateSaveLocation=$scratch/state
SlurmdSpoolDir=$scratch/spool
SlurmctldPidFile=$scratch/slurmctld.pid
SlurmdPidFile=$scratch/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
SchedulerParameters=batch_sched_delay=0
SlurmdParameters=config_overrides
NodeName=$(hostname -s) NodeAddr=127.0.0.1 CPUs=$(nproc) RealMemory=16000
PartitionName=all Nodes=ALL Default=YES State=UP
CONF
# Inside a job, Snakemake drops SLURM_CONF before it calls srun.
mkdir "$scratch/bin"
printf '#!/bin/sh\nSLURM_CONF=%q exec %q "$@"\n' "$SLURM_CONF" "$(command -v srun)" >"$scratch/bin/srun"
chmod +x "$scratch/bin/srun"
export PATH="$scratch/bin:$PATH"

mungekey --create --keyfile "$scratch/munge.key"
munged --foreground --key-file "$scratch/munge.key" --socket "$scratch/munge.socket" \
    --pid-file "$scratch/munge.pid" --seed-file "$scratch/munge.seed" 2>"$scratch/munge.log" &
sleep 1
slurmctld -D 2>"$scratch/slurmctld.log" &
slurmd -D 2>"$scratch/slurmd.log" &
timeout 60 bash -c 'until [ "$(sinfo --noheader --format=%T 2>/dev/null)" = idle ]; do sleep 1; done' ||
    { cat "$scratch"/*.log; exit 1; }

run() {
    snakemake results/finetune/target.pt --directory "$scratch/$1" "${@:2}" --configfile .test/config/config.yaml
}

run local --cores all
[ $# -gt 0 ] || set -- slurm generic
for profile; do
    # Without an accounting database, only squeue knows how jobs ended.
    polling=(--slurm-status-command squeue --slurm-init-seconds-before-status-checks 2 --slurm-no-account)
    run "$profile" --profile "$checkout/profiles/$profile" --cores "$(nproc)" "${polling[@]}" --seconds-between-status-checks 2
    diff --recursive "$scratch/local/results/labels" "$scratch/$profile/results/labels"
    echo "profiles/$profile: the same labels as the local run; Slurm has completed $(squeue --noheader --states=CD | wc -l) jobs."
done
trap 'kill $(jobs -p); wait; rm -rf "$scratch"' EXIT

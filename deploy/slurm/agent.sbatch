#!/bin/bash
# Lends a node to the fleet until it has had no work for ten minutes, or its time is nearly up.
#   REGATTA_TOKEN_FILE=~/fleet.token sbatch --gpus=4 agent.sbatch [AGENT OPTION…]
# For built-in workloads, first run `regatta-agent runtime add cluster --python python3` on a login node.
#SBATCH --job-name=regatta
#SBATCH --nodes=1
#SBATCH --exclusive
#SBATCH --time=04:00:00
#SBATCH --signal=B:TERM@60
set -euo pipefail

# NCCL pins much memory, and Slurm passes on the login node's limit, which may be low.
ulimit -S -l hard
runner=${REGATTA_HOME:-$HOME/.local/share/regatta}/agent/runtimes/cluster/bin/regatta-runner
[[ ! -e $runner ]] || set -- --runner "$runner" "$@"
# The state is the node's own, since each agent needs its own identity.
exec regatta-agent join --ephemeral --exit-when-idle 10m --state "${TMPDIR:-/tmp}/regatta-$SLURM_JOB_ID" \
  --label "partition=$SLURM_JOB_PARTITION" "$@"

#!/bin/bash
# A Prolog for slurm.conf, on nodes that run one job at a time. If it fails, Slurm drains the node and requeues the job.
# Write /etc/regatta/health.yaml on a good node with `regatta-agent health --allow-unknown --save`.
# Give it a PyTorch once, with `regatta-agent --state /var/lib/regatta-health runtime add node --python python3`.
# A quick check takes up to a minute, so raise BatchStartTimeout above that.
set -euo pipefail
export PATH=${PATH:-/usr/bin:/bin}:/opt/regatta-agent/bin

unset CUDA_VISIBLE_DEVICES ROCR_VISIBLE_DEVICES # The whole node is checked, and not only the job's cards.
regatta-agent --state /var/lib/regatta-health health --expect "${REGATTA_HEALTH_FILE:-/etc/regatta/health.yaml}" 2>&1 |
  logger --tag regatta-health

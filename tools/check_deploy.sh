#!/usr/bin/env bash
# Gives each file of deploy/ and .github/ to its own tool. Nothing is started.
set -euo pipefail

actionlint
POSTGRES_PASSWORD=x GRAFANA_PASSWORD=x READER_PASSWORD=x REGATTA_ADVERTISE=x:1 \
  docker-compose --file deploy/compose/compose.yaml config --quiet
for folder in deploy/kubernetes/*/; do kubectl kustomize "$folder" >/dev/null; done
python -m tools.dashboards --check
python -c 'import plistlib, sys; plistlib.load(sys.stdin.buffer)' <deploy/launchd/regatta-agent.plist
python -m json.tool deploy/colab/agent.ipynb >/dev/null

if command -v systemd-analyze >/dev/null; then
  units=$(mktemp -d)
  trap 'rm -r "$units"' EXIT
  # It insists that the programs exist, and only warns of a key that it does not know.
  for unit in deploy/systemd/*.service; do sed "s|=/opt/[^ ]*|=$(type -P true)|" "$unit" >"$units/${unit##*/}"; done
  if systemd-analyze verify "$units"/* 2>&1 | grep regatta; then exit 1; fi
fi

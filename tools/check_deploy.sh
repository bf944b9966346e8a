#!/usr/bin/env bash
# Gives each file of deploy/ and .github/ to its own tool. Nothing is started.
set -euo pipefail

work=$(mktemp -d)
trap 'rm -r "$work"' EXIT

actionlint
POSTGRES_PASSWORD=x GRAFANA_PASSWORD=x READER_PASSWORD=x REGATTA_ADVERTISE=x:1 \
  docker-compose --file deploy/compose/compose.yaml config --quiet
for folder in deploy/kubernetes/*/; do kubectl kustomize "$folder" >/dev/null; done

# With every image moved to a registry, each overlay must still give its agents their own kind of image.
cp -R deploy/kubernetes "$work"
sed -i.old -E 's|\{name: ([a-z-]+),( newName: [a-z-]+,)?|{name: \1, newName: registry.example/\1,|' "$work"/kubernetes/*/kustomization.yaml
for kind in cpu cuda; do
  diff <(printf 'registry.example/%s\n' "regatta-agent:$kind" regatta-server) \
    <(kubectl kustomize "$work/kubernetes/$kind" | sed -nE 's/(regatta-server):.*/\1/; s/.* image: //p' | sort -u)
done

mkdir "$work/job"
cp deploy/kubernetes/health-checked-job.yaml "$work/job"
echo 'resources: [health-checked-job.yaml]' >"$work/job/kustomization.yaml"
kubectl kustomize "$work/job" >/dev/null

python -m tools.dashboards --check
python -c 'import plistlib, sys; plistlib.load(sys.stdin.buffer)' <deploy/launchd/regatta-agent.plist
python -m json.tool deploy/colab/agent.ipynb >/dev/null

if command -v systemd-analyze >/dev/null; then
  # It insists that the programs exist, and only warns of a key that it does not know.
  for unit in deploy/systemd/*.service; do sed "s|=/opt/[^ ]*|=$(type -P true)|" "$unit" >"$work/${unit##*/}"; done
  if systemd-analyze verify "$work"/*.service 2>&1 | grep regatta; then exit 1; fi
fi

#!/usr/bin/env bash
# Checks that each environment can be installed on a platform, such as osx-arm64, from a machine of any kind.
# Nothing is installed, and what an environment takes from pip is not checked.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
# shellcheck source=tools/environments.sh
source tools/environments.sh

(($# == 1)) || die "give one platform, such as osx-arm64 or linux-aarch64"
platform=$1
# The solver cannot ask the target machine for its system's version.
case $platform in
  osx-*) export CONDA_OVERRIDE_OSX=14.0 ;;
  linux-*) export CONDA_OVERRIDE_GLIBC=2.34 ;;
  *) die "Regatta does not run on $platform" ;;
esac

work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
program=$(installer)
unsolved=()
for file in environment.yml tools/*-environment.yml; do
  applies_to "$file" "$platform" || continue
  specification "$file" "$platform" >"$work/environment.yml"
  if create "$program" "$work/prefix" "$work/environment.yml" --dry-run --platform "$platform" &>"$work/log"; then
    echo "$file can be installed on $platform"
  else
    cat "$work/log" >&2
    unsolved+=("$file")
  fi
done
((!${#unsolved[@]})) || die "these cannot be installed on $platform: ${unsolved[*]}"

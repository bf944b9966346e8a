#!/usr/bin/env bash
# Every linter, the quickest first. `./dev lint` provides them. With --fix, the formatters rewrite instead.
set -euo pipefail

files() { git ls-files -z --cached --others --exclude-standard -- "$@"; }

if [[ ${1:-} == --fix ]]; then
  files '*.cc' '*.h' | xargs -0 clang-format -i
  buf format --write
  ruff check --quiet --fix-only
  ruff format --quiet
  python -m tools.dashboards
  exit
fi

files '*.cc' '*.h' | xargs -0 clang-format --dry-run --Werror
python tools/check_layout.py
buf format --diff --exit-code
buf lint
buf breaking --against proto/promised.binpb
files '*.sh' '*.sbatch' dev .ci/run | xargs -0 shellcheck --external-sources
tools/check_deploy.sh
ruff format --check
ruff check
mypy
tools/check_libcxx.sh
python tools/tidy.py "$@"

#!/bin/sh
# Stands in for the runner on a machine whose speed a test must control. It describes itself as the real one does, and
# then reports the same steps every time: a product takes 1 ms, or 4 ms if OPENBLAS_CORETYPE is set.
[ "$1" = run ] || exec regatta-runner "$@"

seconds=0.001
[ -z "$OPENBLAS_CORETYPE" ] || seconds=0.004
steps() { yes "$1" | head -n 50 | paste -sd , -; }
cat >"$REGATTA_EVENTS" <<EOF
{"environment": {"math_kernel": "${OPENBLAS_CORETYPE:-Haswell}"}}
{"steps": {"unit": "GFLOP/s", "seconds": [$(steps $seconds)], "work": [$(steps 0.0335)]}}
{"cost_centre": {"name": "aten::mm", "seconds": $seconds, "share": 1}}
EOF

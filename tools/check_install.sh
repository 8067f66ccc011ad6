#!/usr/bin/env bash
# Installs the built wheel, and the checkout's last commit as a git URL, into clean environments outside
# the checkout. From each, the demo and the shipped models must run, with no training library present.
set -euo pipefail
checkout=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

check() {
    local bin=$1/bin model
    "$bin/pip" install --quiet --no-compile "$2"
    if "$bin/pip" list --format freeze | grep -iE '^(torch|timm|scikit-learn|scipy|pandas|matplotlib|onnx|xgboost.*)=='; then
        echo "The node's install brought a training library." >&2
        return 1
    fi
    "$bin/leafwatch" demo --json >demo.jsonl
    grep -q '"kind": "infection"' demo.jsonl
    grep -q '"kind": "symptom"' demo.jsonl
    "$bin/python" -c 'from leafwatch.sim.leaves import draw_leaf; open("leaf.jpg", "wb").write(draw_leaf("scab", 1))'
    for model in symptoms olive apple tomato bean; do
        "$bin/leafwatch" classify --model "$model" --json leaf.jpg | grep '"label": "' >/dev/null
    done
    printf 'time,air_temp_c,rh_pct\n2027-05-01T03:00Z,12,99\n2027-05-01T04:00Z,12,99\n' >weather.csv
    "$bin/leafwatch" replay weather.csv --wetness-model wetness --json | grep -E '"wet": ?true' >/dev/null
    echo "$1: the demo and the shipped models run"
}

python3 -m venv wheel
wheel/bin/pip wheel --quiet --no-deps --wheel-dir dist "$checkout"
check wheel "$(echo dist/*.whl)[demo]"
python3 -m venv git
check git "leafwatch[demo] @ git+file://localhost$checkout"

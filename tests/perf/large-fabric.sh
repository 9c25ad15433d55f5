#!/bin/bash
# Calibrate 32 and 768 simulated ranks with the default plan. The large job may measure at most
# three times the cells of the small one, and must bring back the planted bandwidths within 1%.
set -euo pipefail
export LC_ALL=C
root=$(realpath "${BASH_SOURCE[0]%/*}/../..")
build=$(realpath "${BUILD:-build}")

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

for grid in 2x8x2 48x8x2; do
    /usr/bin/time -f '%e s, %M KiB at most' -o cost "$root/tests/beds/smpi-fabric.sh" -t 900 \
        -g $grid "$build/linkfit-bench-smpi" --transport mpi --grid $grid --max-bytes 4M --json \
        -o $grid.csv >$grid.json
    "$build/linkfit" fit $grid.csv -o profile.json >/dev/null
    echo "$grid: $(jq .cells $grid.json) cells, $(<cost); GB/s" \
        "$(jq -r '[.tiers[].bandwidth_bytes_ps / 1e6 | round / 1e3] | join(", ")' profile.json)"
done

if jq -es '.[1].cells <= 3 * .[0].cells and ([[.[2].tiers[].bandwidth_bytes_ps], [24.5e9, 196e9, 224e9]]
    | transpose | all(.[0] / .[1] - 1 | fabs < 0.01))' 2x8x2.json 48x8x2.json profile.json >/dev/null; then
    echo met
else
    echo MISSED
    exit 1
fi

#!/bin/bash
# The kernel model: its error on two real steps and on held-out shapes, and what its correction
# costs a search.
set -euo pipefail
export LC_ALL=C

root=$(realpath "$(dirname "$0")/../..")
linkfit=${BUILD:-$root/build}/linkfit
grid=$root/../shared/kernels/a3-752t-grid.csv
die=ATLAS_800_A3_752T_128G_DIE
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# usage: cpu_seconds_and_kib COMMAND...
cpu_seconds_and_kib() {
    env time -o "$scratch/time" -f '%U %S %M' "$@" >"$scratch/output" 2>"$scratch/errors"
    awk '{ print $1 + $2, $3 }' "$scratch/time"
}

# usage: compare_step TITLE '[PRODUCTS, ATTENTION, OTHERS, COMMUNICATION, STEP]' FLAGS...
compare_step() {
    echo "$1, in ms: measured, simulated"
    "$linkfit" simulate Qwen/Qwen3-32B --device ${die}_MEASURED --num-devices 16 --tp-size 16 \
        --compile --correct all --quantize-linear-action DISABLED "${@:3}" --json |
        jq -r --argjson real "$2" '
            def part: if .bound == "communication" then 3 elif .name == "attention" then 1
                elif .name | test("_proj$|^lm_head$") then 0 else 2 end;
            (reduce .ops[] as $op ([0, 0, 0, 0]; .[$op | part] += $op.total_s)) + [.total_s]
            | [["products", "attention", "other kernels", "communication, waiting", "step"], $real, .]
            | transpose[]
            | "  \(.[0]): \(.[1]), \(.[2] * 1e4 | round / 10) (\(.[2] * 1e5 / .[1] - 100 | round)%)"'
}

# Profiles of vllm-ascend, from github.com/Horacehxw/msModeling at 39df672.
compare_step "Qwen3-32B at tp 16, decode of 16 after 4096" '[4.6, 3.9, 2.9, 10.4, 23.1]' \
    --num-queries 16 --query-length 1 --context-length 4096 --decode
compare_step "Qwen3-32B at tp 16, prefill of 10 x 4104" '[560, 82, 127, 593, 1382]' \
    --num-queries 10 --query-length 4104

if [[ -f $grid ]]; then
    "$linkfit" fit "$grid" --device $die -o "$scratch/grid.json" | sed -n '/^Kernels/,/^$/p'
    jq '.kernels.points = []' "$scratch/grid.json" >"$scratch/formula.json"
    echo "plan, DeepSeek-V3 on 64 devices: seconds of CPU time and KiB"
    for device in $die "$scratch/formula.json" "$scratch/grid.json"; do
        echo "  ${device##*/}: $(cpu_seconds_and_kib "$linkfit" plan deepseek-v3 --num-devices 64 --device "$device")"
    done
else
    echo "SKIPPED: held-out shapes, as the timings in ../shared are absent"
fi

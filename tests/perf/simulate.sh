#!/bin/bash
# The speed and memory of `linkfit simulate` as a whole process, and the speed of `linkfit plan`.
# LINKFIT_PEER is a command that runs msmodeling's text_generate: it is given a model's folder and
# the flags. Without it the ratio is skipped. ROUNDS sets how often each figure is taken.
set -euo pipefail
export LC_ALL=C

root=$(realpath "$(dirname "$0")/../..")
linkfit=${BUILD:-$root/build}/linkfit
read -ra peer <<<"${LINKFIT_PEER:-}"
rounds=${ROUNDS:-3}
repeats=200 # one process is too short to time alone
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
status=0

# usage: seconds_each COUNT COMMAND...
seconds_each() {
    local count=$1 start=$EPOCHREALTIME i
    shift
    for ((i = 0; i < count; i++)); do
        "$@" >"$scratch/output" 2>"$scratch/errors" || { cat "$scratch/errors" >&2; exit 1; }
    done
    jq -n "($EPOCHREALTIME - $start) / $count"
}

# usage: report LABEL FILE [TEST]. TEST is on the median of the file's numbers, as in ". > 5".
report() {
    jq -rs --arg name "$1" --arg target "${3:-}" 'sort | map(. * 100 | round / 100) |
        "  \($name): \(.[length / 2 | floor]) (\(first) to \(last))" +
        if $target == "" then "" else "; target \($target[2:])" end' "$2"
    if ! jq -es "sort | .[length / 2 | floor] | ${3:-true}" "$2" >/dev/null; then
        echo "  MISSED"
        status=1
    fi
}

# usage: time_simulate TITLE MODEL FLAGS...
time_simulate() {
    local round ours theirs
    echo "simulate, $1"
    shift
    rm -f "$scratch"/{ms,mib,ratio}
    for ((round = 0; round < rounds; round++)); do
        ours=$(seconds_each $repeats "$linkfit" simulate "$@")
        jq -n "$ours * 1000" >>"$scratch/ms"
        env time -f %M -o "$scratch/kib" "$linkfit" simulate "$@" >"$scratch/ours"
        jq '. / 1024' "$scratch/kib" >>"$scratch/mib"
        if ((${#peer[@]} > 0)); then
            theirs=$(seconds_each 1 "${peer[@]}" "$@")
            jq -n "$theirs / $ours | round" >>"$scratch/ratio"
            grep -qF "$(grep -oP 'Execution time: \K.*' "$scratch/output" || echo no total)" \
                "$scratch/ours" || { echo "  the two totals differ"; status=1; }
        fi
    done
    report "milliseconds" "$scratch/ms"
    report "peak MiB" "$scratch/mib" ". < 16"
    if ((${#peer[@]} > 0)); then
        report "times faster than msmodeling" "$scratch/ratio" ". >= 1000"
    else
        echo "  SKIPPED: the ratio to msmodeling; set LINKFIT_PEER"
    fi
}

# usage: plan_seconds PLAN-ARGUMENTS...      Of CPU time; the result goes to $scratch/output.
plan_seconds() {
    local TIMEFORMAT='%3U + %3S'
    jq -n "$({ time "$linkfit" plan "$@" --json >"$scratch/output"; } 2>&1)"
}

# usage: time_screen TITLE FLAGS...      Trials of one request leave the time to the screen.
time_screen() {
    local round seconds
    for ((round = 0; round < rounds; round++)); do
        seconds=$(plan_seconds deepseek-v3 --num-prompts 1 "${@:2}")
        jq ".layouts_priced / $seconds | round" "$scratch/output"
    done >"$scratch/rate"
    report "$1" "$scratch/rate" ". >= 20000"
}

# usage: time_sizing MODEL LOAD
time_sizing() {
    local round
    for ((round = 0; round < rounds; round++)); do
        plan_seconds "$1" --load "$2" --num-devices 256 --ttft-limit 2s --tpot-limit 50ms \
            --device ATLAS_800_A3_560T_128G_DIE_MEASURED
    done >"$scratch/seconds"
    report "$1, $2 requests a second, $(jq .best.servers "$scratch/output") servers" \
        "$scratch/seconds" ". < 10"
}

echo "Medians of $rounds rounds, with their ranges"
time_simulate "an 8B Llama, eager: the kind of case that msmodeling is quickest at" \
    "$root/tests/data/models/llama" --device ATLAS_800_A3_560T_128G_DIE_ROCE \
    --num-queries 2 --query-length 3500
if [[ -d $root/../shared/reference/models/deepseek_v3 ]]; then
    time_simulate "DeepSeek-V3 on 32 devices, compiled" \
        "$(realpath "$root/../shared/reference/models/deepseek_v3")" \
        --device ATLAS_800_A3_560T_128G_DIE_ROCE --num-devices 32 --num-queries 32 \
        --query-length 4 --num-mtp-tokens 3 --context-length 4352 --compile --tp-size 16 --ep-size 32
else
    echo "SKIPPED: DeepSeek-V3, whose config.json is absent"
fi

echo "plan, DeepSeek-V3: layouts screened in a second of CPU time, as a whole process"
"$linkfit" fit "$root/examples/run.csv" -o "$scratch/fitted.json" >/dev/null 2>&1
time_screen "nominal, 32 devices" --num-devices 32
time_screen "calibrated, 32 devices" --num-devices 32 --device "$scratch/fitted.json"
time_screen "calibrated, 32 devices, --algorithm auto" --num-devices 32 \
    --device "$scratch/fitted.json" --algorithm auto
time_screen "nominal, 768 devices, --algorithm auto" --num-devices 768 \
    --device "$root/examples/fabrics/superpod-384.json" --algorithm auto
time_screen "nominal, 200 devices, --algorithm auto" --num-devices 200 \
    --device "$root/examples/fabrics/roce-4to1.json" --algorithm auto
echo "plan, for a load on up to 256 devices: seconds of CPU time"
time_sizing deepseek-v3.1 30
time_sizing deepseek-v3.1 80
time_sizing qwen3-32b 80
time_sizing qwen3-30b-a3b 250
exit "$status"

#!/bin/bash
# How well `linkfit validate --fit` does on three results with 3% noise, from an engine with known
# costs. This tests the fit, not the cost model. TRIALS sets the number of seeded trials.
set -euo pipefail

linkfit=${BUILD:-$(dirname "$0")/../../build}/linkfit
trials=${TRIALS:-100}
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

base=ATLAS_800_A3_560T_128G_DIE_ROCE@nominal
truth='{"step_overhead_s": 0.012, "request_overhead_s": 0.0003, "request_latency_s": 0.015,
    "prefill_floor_s": 0.14}'

mapfile -t settings < <(jq -r 'to_entries[] | "--set=\(.key)=\(.value)"' <<<"$truth")
"$linkfit" profile derive $base --name TRUE "${settings[@]}" -o "$scratch/true.json" >/dev/null

validate() {
    "$linkfit" validate "$@" --model Qwen3-8B --tp-size 1 --json 2>/dev/null
}

# usage: plant LOAD...      Prints results with the true times.
plant() {
    local header=concurrency,request_rate,num_prompts,input_length,output_length,ttft_s,tpot_s
    echo $header
    printf '%s\n' $header "${@/%/,1,1}" | validate - --device "$scratch/true.json" |
        jq '.cases[].predicted_s' | paste -d, <(printf '%s\n' "$@") - -
}
plant 1,,2,128,64 ,3,60,512,128 96,,192,128,256 >"$scratch/seen.csv"
plant 8,,32,256,256 48,,96,512,128 ,1,40,2048,256 ,4,80,256,128 >"$scratch/others.csv"

for ((seed = 1; seed <= trials; seed++)); do
    awk -F, -v OFS=, -v seed=$seed '
        function noise() { return exp(0.03 * sqrt(-2 * log(1 - rand())) * cos(2 * atan2(0, -1) * rand())) }
        BEGIN { srand(seed) }
        NR > 1 { $6 *= noise(); $7 *= noise() }
        { print }' "$scratch/seen.csv" >"$scratch/noisy.csv"
    validate "$scratch/noisy.csv" --device $base --fit -o "$scratch/fitted.json" >>"$scratch/fits.json"
    validate "$scratch/others.csv" --device "$scratch/fitted.json" >>"$scratch/predictions.json"
done

jq -rs --argjson truth "$truth" --slurpfile predictions "$scratch/predictions.json" '
    def percent: . * 1000 | round / 10 | "\(.)%";
    def median: sort | .[length / 2 | floor];
    length as $trials | "\($trials) trials",
    (("TTFT", "TPOT") as $metric | "\($metric) of four other loads: median error " +
        ([$predictions[].cases[] | select(.metric == $metric) | .error | fabs] | median | percent)),
    (($truth | to_entries[]) as {$key, $value} | map(.fit[$key]) |
        "\($key): median error \(map(.value / $value - 1 | fabs) | median | percent), inside its " +
        "interval in \(map(select(.low <= $value and $value <= .high)) | length / $trials | percent)")
' "$scratch/fits.json"

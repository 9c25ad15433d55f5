#!/bin/bash
# How near `linkfit validate --fit` comes to known efficiencies, from 16 times with 3% noise.
# TRIALS sets the number of seeded trials.
set -euo pipefail

linkfit=${BUILD:-$(dirname "$0")/../../build}/linkfit
trials=${TRIALS:-200}
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

base=ATLAS_800_A3_560T_128G_DIE_ROCE@nominal
truth='{"compute_efficiency": 0.52, "memory_efficiency": 0.78, "step_overhead_s": 0.003}'

mapfile -t settings < <(jq -r 'to_entries[] | "--set=\(.key)=\(.value)"' <<<"$truth")
"$linkfit" profile derive $base --name TRUE "${settings[@]}" -o "$scratch/true.json" >/dev/null

# A time of 1 marks the column that a trial fills in.
printf '%s\n' model,tp_size,batch,input_length,output_length,ttft_s,tpot_s \
    Qwen3-{32B,14B,8B},{1,2},2,8192,,1, \
    Qwen3-{32B,14B,8B,1.7B,0.6B},1,{1\,512,16\,4096},256,,1 >"$scratch/cases.csv"

validate() {
    "$linkfit" validate "$@" --quantize-linear-action W8A8_DYNAMIC --json 2>/dev/null
}
validate "$scratch/cases.csv" --device "$scratch/true.json" |
    jq '.cases[].predicted_s' >"$scratch/true-times"

for ((seed = 1; seed <= trials; seed++)); do
    awk -F, -v OFS=, -v seed=$seed '
        BEGIN { srand(seed) }
        NR == FNR { seconds[FNR + 1] = $1; next }
        FNR > 1 {
            normal = sqrt(-2 * log(1 - rand())) * cos(2 * atan2(0, -1) * rand())
            $($6 ? 6 : 7) = seconds[FNR] * exp(0.03 * normal)
        }
        { print }' "$scratch/true-times" "$scratch/cases.csv" >"$scratch/noisy.csv"
    validate "$scratch/noisy.csv" --device $base --fit
done >"$scratch/fits.json"

jq -rs --argjson truth "$truth" '
    def percent: . * 1000 | round / 10 | "\(.)%";
    def share(test): map(select(test)) | length;
    length as $trials | "\($trials) trials",
    (($truth | to_entries[]) as {$key, $value} | map(.fit[$key]) |
        (map(.value / $value - 1 | fabs) | sort) as $errors |
        "\($key): median error \($errors[$trials / 2 | floor] | percent), " +
        "within 5% in \($errors | share(. <= 0.05) / $trials | percent), " +
        "inside its interval in \(share(.low <= $value and $value <= .high) / $trials | percent)")
' "$scratch/fits.json"

#!/usr/bin/env bats
load common

ROCE=ATLAS_800_A3_560T_128G_DIE_ROCE
POD=ATLAS_800_A3_560T_128G_DIE
EXPERTS=(deepseek-ai/DeepSeek-V3 --num-devices 32 --tpot-limit 50ms --output-length 256)
LIMITS=(--ttft-limit 2s --tpot-limit 50ms)

# usage: refuses MESSAGE ARGUMENTS...
refuses() {
    run -2 "$LINKFIT" plan "${@:2}"
    [[ $output == *"$1"* ]]
}

# usage: replay PLAN.json FLAGS...
replay() {
    local words
    mapfile -t words < <(jq -r '.best.serving_args[]' "$1")
    "$LINKFIT" serving "${words[@]}" "${@:2}" --json 2>/dev/null
}

# usage: sizes_for_load PLAN-ARGUMENTS...      The limits hold under other seeds, and not on less.
sizes_for_load() {
    "$LINKFIT" plan "$@" "${LIMITS[@]}" --device $POD --json >plan.json
    for seed in 7 8; do
        replay plan.json --seed $seed | jq -e '.p99_ttft_ms <= 2200 and .p99_tpot_ms <= 55'
    done
    run -1 "$LINKFIT" plan "$@" "${LIMITS[@]}" --device $POD \
        --num-devices "$(jq '16 * (.best.servers - 1)' plan.json)"
    [[ $output == *"hold the limits up to"* ]]
}

@test "a plan answers first, lists a front within the limits, and draws it with its layouts" {
    run -0 "$LINKFIT" plan "${EXPERTS[@]}" --ttft-limit 2s -o "it's \`a\` plan.svg"
    [[ $output == "32 devices can serve "*"Best: "*"Pareto front"*"TTFT (time to first token)"* ]]
    "$LINKFIT" plan "${EXPERTS[@]}" --ttft-limit 2000 --json >plan.json
    jq -e '.ttft_limit_s == 2 and all(.front[]; .tpot_s <= 0.05 and .ttft_s <= 2)' plan.json
    jq -e '.front | map(.tokens_ps_per_device) | length > 3 and . == sort' plan.json
    for text in '>limit<' "$(jq -r '.front[0].deployment' plan.json)"; do
        grep -qF "$text" "it's \`a\` plan.svg"
    done
}

@test "without a load, serving gives the throughput and the latencies shown, together" {
    "$LINKFIT" plan "${EXPERTS[@]}" --ttft-limit 2s --engine sglang --algorithm auto \
        --mtp-acceptance-rate 0.8 0.3 --correct all --reserved-memory-gb 8 --json >plan.json
    replay plan.json >served.json
    near "$(jq .p99_ttft_ms served.json)" "$(jq '1000 * .best.ttft_s' plan.json)" 1e-9
    near "$(jq .p99_tpot_ms served.json)" "$(jq '1000 * .best.tpot_s' plan.json)" 1e-9
    near "$(jq .mean_ttft_ms served.json)" "$(jq '1000 * .best.mean_ttft_s' plan.json)" 1e-9
}

@test "simulate reproduces the decode step of the best deployment" {
    "$LINKFIT" plan "${EXPERTS[@]}" --algorithm auto --pp-size 1 --json >plan.json
    mapfile -t flags < <(jq -r '.best | .mtp_tokens as $n | .decode | "--num-devices=\(.devices)",
        "--tp-size=\(.tp)", "--pp-size=\(.pp)", "--ep-size=\(.ep)", "--num-mtp-tokens=\($n)",
        "--num-queries=\(.batch * .dp)", "--query-length=\($n + 1)"' plan.json)
    "$LINKFIT" simulate "${EXPERTS[0]}" "${flags[@]}" --context-length 2176 --decode --compile \
        --correct all --algorithm auto --json >step.json
    near "$(jq .total_s step.json)" "$(jq .best.decode_step_s plan.json)" 1e-12
}

@test "the answer for a load spells out its pools, its percentile and its intervals" {
    run -0 "$LINKFIT" plan qwen3-8b --device ${POD}_MEASURED --load 5 --output-length 64 \
        --pools apart --replica-devices 2 "${LIMITS[@]}"
    [[ ${lines[0]} == "5 requests a second need 1 server (16 devices). "*"a headroom of "* ]]
    [[ ${lines[1]} == "Best: "*" prefill replicas of 2 devices ("*" decode replica"* ]]
    [[ ${lines[2]} == *"(TTFT): within "*" for 99% of the requests"* ]]
    [[ ${lines[5]} == *"95% intervals of the profile's measured figures, the load needs 1 server, and "* ]]
}

@test "a load gets the fewest servers that hold its limits, and its headroom" {
    sizes_for_load qwen3-32b --load 30 --output-length 256
    jq -e '.load_requests_ps == 30 and .percentile == 99 and (.best | .requests_ps == 30 and
        .headroom >= 0 and (.capacity_requests_ps / 30 - 1 - .headroom | fabs) < 1e-9)' plan.json
}

# bats test_tags=slow
@test "so do other models and loads" {
    sizes_for_load deepseek-v3.1 --load 30
    sizes_for_load deepseek-v3.1 --load 100 --engine sglang
    sizes_for_load qwen3-235b-a22b --load 20 --burstiness 0.5 --random-range-ratio 0.5
    sizes_for_load qwen3-30b-a3b --load 80 --pools together
}

@test "a trace is planned for at its own pace or at a load, and burstier traffic needs more" {
    awk 'BEGIN { for (i = 0; i < 600; i++) printf "{\"timestamp\": %d, \"input_length\": %d, " \
        "\"output_length\": 100}\n", int(i / 60) * 6000, 500 + i % 7 * 500 }' >"a trace.jsonl"
    question=(qwen3-32b --device "$POD" --num-devices 128 --ttft-limit 1s --percentile 90 --json)
    "$LINKFIT" plan "${question[@]}" --trace "a trace.jsonl" >plan.json
    near "$(jq .load_requests_ps plan.json)" 11.11 0.001
    "$LINKFIT" plan "${question[@]}" --load 11.11 --input-length 2000 --output-length 100 >even.json
    (($(jq .best.servers plan.json) > $(jq .best.servers even.json)))

    "$LINKFIT" plan "${question[@]}" --trace "a trace.jsonl" --load 60 >plan.json
    near "$(replay plan.json | jq .p90_ttft_ms)" "$(jq '1000 * .best.ttft_s' plan.json)" 1e-9
}

@test "a high percentile gets enough requests, and a run that is too short is called so" {
    question=(qwen3-8b --num-devices 1 --load 4 --output-length 64 --json)
    "$LINKFIT" plan "${question[@]}" --percentile 99.9 |
        jq -e '.best.simulated_requests == 10000 and all(.notes[]; contains("settle") | not)'
    "$LINKFIT" plan "${question[@]}" --num-prompts 5 |
        jq -e 'any(.notes[]; startswith("5 requests end before the batches settle"))'
}

@test "pinning a size does not beat the free search" {
    question=(qwen3-30b-a3b --num-devices 16 --output-length 256 "${LIMITS[@]}" --engine any --json)
    free=$("$LINKFIT" plan "${question[@]}" | jq .best.requests_ps)
    for pin in --ep-size=2 --replica-devices=6 --tp-size=2 --pp-size=2 --pools=together; do
        "$LINKFIT" plan "${question[@]}" $pin | jq -e ".best.requests_ps <= $free"
    done
}

@test "it says when a rule excludes a better layout, and by how much" {
    run -0 "$LINKFIT" plan "${EXPERTS[@]}"
    [[ $output == *"would serve "*"% more, but vllm-ascend cannot start it: "* ]]
    "$LINKFIT" plan "${EXPERTS[@]}" --json >ruled.json
    "$LINKFIT" plan "${EXPERTS[@]}" --json --engine any >free.json
    jq -e '.excluded == null' free.json
    jq -e '.excluded.rule as $rule | any(.notes[]; contains($rule))' ruled.json
    near "$(jq '.best.requests_ps * (1 + .excluded.gain)' ruled.json)" \
        "$(jq .best.requests_ps free.json)" 0.02
}

@test "drafts that are never accepted are never chosen" {
    "$LINKFIT" plan "${EXPERTS[@]}" --json | jq -e '.best.mtp_tokens > 0'
    "$LINKFIT" plan "${EXPERTS[@]}" --mtp-acceptance-rate 0 0 --json | jq -e '.best.mtp_tokens == 0'
}

@test "an acceptance rate for a model with no draft layers is not passed over in silence" {
    run -0 "$LINKFIT" plan qwen3-8b --num-devices 2 --mtp-acceptance-rate 0.5
    [[ $output == *"--mtp-acceptance-rate has no effect"* ]]
}

@test "--compare says whether the best layout changes, and what the wrong one costs" {
    question=(deepseek-v3 --num-devices 32 --tpot-limit 80ms --pools together --pp-size 1)
    run -0 "$LINKFIT" plan "${question[@]}" --compare $POD
    [[ $output == "The best layout differs"*"If B is right, choosing by A costs"* ]]
    "$LINKFIT" plan "${question[@]}" --compare $POD --json |
        jq -e '(.same_best_layout | not) and .wrong_choice_loss > 0 and .compare.wrong_choice_loss > 0'
    "$LINKFIT" plan "${EXPERTS[@]}" --compare $ROCE@nominal --json |
        jq -e '.same_best_layout and .wrong_choice_loss < 1e-9'
}

@test "where nothing is left it says why, and fails" {
    run -1 "$LINKFIT" plan deepseek-v3 --num-devices 8 -o plan.svg
    [[ $output == *"does not fit"* && ! -e plan.svg ]]
    run -1 "$LINKFIT" plan qwen3-8b --num-devices 8 --reserved-memory-gb 1e308
    run -1 "$LINKFIT" plan qwen3-32b --num-devices 8 --tpot-limit 1 --json
    jq -e '.best == null and .front == [] and (.reason | test("lowest TPOT"))' <<<"$output"
    run -1 "$LINKFIT" plan qwen3-32b --num-devices 16 --tpot-limit 1 --offer $ROCE=1
    [[ $output == *"no option meets the limits"* ]]
}

@test "a model that fits one device gains nothing from a dearer network" {
    run --separate-stderr "$LINKFIT" plan qwen3-8b --num-devices 32 --pools together --load 40 \
        --output-length 64 --replica-devices 1 --server-price 10 --offer $ROCE=11 --offer $POD=13 --json
    [[ $status == 0 ]]
    jq -e '.verdict == "conclusive" and .cheapest == "replicas"' <<<"$output"
    jq -e 'all(.options[1:][]; .rival == "replicas" and (.break_even_premium | fabs) < 1e-9)' <<<"$output"
}

@test "RoCE that was measured by streaming alone gives no firm verdict" {
    run -4 "$LINKFIT" plan "${EXPERTS[@]}" --pools apart --offer ${ROCE}_MEASURED=42
    [[ $output == *"were not measured: roce"*"linkfit calibrate -np 32 "* ]]
}

@test "under a light load, the deployment shown is of the servers that are bought" {
    run "$LINKFIT" plan deepseek-v3 --num-devices 64 --tpot-limit 50ms --load 0.1 --json \
        --output-length 64 --offer "$ROOT/examples/fabrics/superpod-64.json=52"
    jq -e '.options[1] | .servers == 1 and .cluster_servers == 1 and .devices == 16' <<<"$output"
}

# bats test_tags=slow
@test "the tables of the buying page are what its commands print" {
    ln -s "$ROOT/examples" examples
    # shellcheck disable=SC2016  # the fences of Markdown
    for fence in sh text; do
        sed -n '/^```'$fence'$/,/^```$/{/^```/!p}' "$ROOT/docs/buying.md" >"page.$fence"
    done
    PATH=$BUILD:$PATH bash -e page.sh >printed
    [[ -s page.text && -s buying.svg ]]
    run -1 grep -vxFf printed page.text
}

@test "bad questions are refused" {
    refuses "--tpot-limit" qwen3-8b --num-devices 8 --tpot-limit soon
    refuses "above 0" qwen3-8b --num-devices 8 --ttft-limit 0
    refuses "2 or more" qwen3-8b --num-devices 8 --output-length 1
    refuses "32" qwen3-8b --num-devices 64
    refuses "from 0 to 1" "${EXPERTS[@]}" --mtp-acceptance-rate 90
    refuses "as many rates" "${EXPERTS[@]}" --num-mtp-tokens 5
    refuses "PROFILE=PRICE" "${EXPERTS[@]}" --offer $ROCE
    refuses "at least one --offer" "${EXPERTS[@]}" --server-price 5
    refuses "above 0" "${EXPERTS[@]}" --load 0
    refuses "--num-devices" qwen3-8b
    refuses "a second or more" "${EXPERTS[@]}" --load 1e-12
    refuses "its 3 drafts" "${EXPERTS[@]}" --num-mtp-tokens 3 --max-batched-tokens 3
    refuses "below 100" "${EXPERTS[@]}" --percentile 100
    refuses "no mma_ops rate for fp8" qwen3-8b --load 5 --quantize-linear-action FP8
    refuses "no mma_ops rate for fp8" qwen3-8b --load 5 --quantize-linear-action FP8 --offer $ROCE=1
    refuses "whole number of servers" qwen3-8b --num-devices 8 --offer $ROCE=1
}

@test "the figure's files never replace an input" {
    "$LINKFIT" profile show $ROCE --json >mine.dat
    refuses "mine.dat exists and is not" "${EXPERTS[@]}" --offer ./mine.dat=1 -o mine.svg
    jq -e .tiers mine.dat
}

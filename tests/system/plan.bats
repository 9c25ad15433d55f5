#!/usr/bin/env bats
load common

EXPERTS=(deepseek-ai/DeepSeek-V3 --num-devices 32 --tpot-limit 50ms)
ROCE=ATLAS_800_A3_560T_128G_DIE_ROCE
POD=ATLAS_800_A3_560T_128G_DIE

# usage: refuses MESSAGE ARGUMENTS...
refuses() {
    run -2 "$LINKFIT" plan "${@:2}"
    [[ $output == *"$1"* ]]
}

@test "a plan lists a front within the limits, defines them, and draws it" {
    run -0 "$LINKFIT" plan "${EXPERTS[@]}" --ttft-limit 2s -o "it's \`a\` plan.svg"
    [[ $output == *"Pareto front"*"Best: "*"TTFT, time to first token: "*"TPOT, time per"* ]]
    grep -q 'time per output token' "it's \`a\` plan.svg"
    "$LINKFIT" plan "${EXPERTS[@]}" --ttft-limit 2000 --json >plan.json
    jq -e '.ttft_limit_s == 2 and all(.front[]; .tpot_s <= 0.05 and .ttft_s <= 2)' plan.json
    jq -e '.front | map(.tokens_ps_per_device) | length > 5 and . == sort' plan.json
}

@test "simulate reproduces the decode step of the best deployment" {
    "$LINKFIT" plan "${EXPERTS[@]}" --algorithm auto --json >plan.json
    mapfile -t flags < <(jq -r '.best | .mtp_tokens as $n | .decode | "--num-devices=\(.devices)",
        "--tp-size=\(.tp)", "--pp-size=\(.pp)", "--ep-size=\(.ep)", "--num-mtp-tokens=\($n)",
        "--num-queries=\(.batch * .dp)", "--query-length=\($n + 1)"' plan.json)
    "$LINKFIT" simulate "${EXPERTS[0]}" "${flags[@]}" --context-length 2560 --decode --compile \
        --correct all --algorithm auto --json >step.json
    near "$(jq .total_s step.json)" "$(jq .best.decode_step_s plan.json)" 1e-12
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
    run -0 "$LINKFIT" plan "${EXPERTS[@]}" --compare $POD
    [[ $output == *"The best layout differs"*"If B is right, choosing by A costs"* ]]
    "$LINKFIT" plan "${EXPERTS[@]}" --compare $POD --json |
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
    run --separate-stderr "$LINKFIT" plan qwen3-8b --num-devices 32 --pools together --load 400 \
        --replica-devices 1 --server-price 10 --offer $ROCE=11 --offer $POD=13 --json
    [[ $status == 0 ]]
    jq -e '.verdict == "conclusive" and .cheapest == "replicas"' <<<"$output"
    jq -e 'all(.options[1:][]; .rival == "replicas" and (.break_even_premium | fabs) < 1e-9)' <<<"$output"
}

@test "under a light load, the deployment shown is of the servers that are bought" {
    run "$LINKFIT" plan deepseek-v3 --num-devices 64 --tpot-limit 50ms --load 0.1 --json \
        --offer "$ROOT/examples/fabrics/superpod-64.json=52"
    jq -e '.options[1] | .servers == 1 and .cluster_servers == 1 and .devices == 16' <<<"$output"
}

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
    refuses "need at least one --offer" "${EXPERTS[@]}" --load 5
    refuses "whole number of servers" qwen3-8b --num-devices 8 --offer $ROCE=1
}

@test "the figure's files never replace an input" {
    "$LINKFIT" profile show $ROCE --json >mine.dat
    refuses "mine.dat exists and is not" "${EXPERTS[@]}" --offer ./mine.dat=1 -o mine.svg
    jq -e .tiers mine.dat
}

#!/usr/bin/env bats
load common

DENSE=(Qwen/Qwen3-32B --num-queries 2 --query-length 3500)
EXPERTS=(deepseek-ai/DeepSeek-V3 --num-devices 32 --num-queries 32 --query-length 4
    --num-mtp-tokens 3 --context-length 4352 --compile --tp-size 16 --dp-size 2 --ep-size 32
    --quantize-linear-action W8A8_DYNAMIC)
POD=ATLAS_800_A3_560T_128G_DIE

# usage: matches_table CSV MODELS-FOLDER
matches_table() {
    local cases=0 id model flags total comm weights cache got words tolerance
    while IFS=, read -r id model flags total comm weights cache _; do
        echo "$id"
        [[ -d $2/$model ]] && model=$2/$model
        read -ra words <<<"$flags"
        read -ra got < <("$LINKFIT" simulate "$model" "${words[@]}" --json |
            jq -r '[.total_s, .comm_s, .weight_bytes, .kv_cache_bytes] | @tsv')
        # With a quantised lm_head, msmodeling can fuse the last norm, which saves one launch.
        [[ $id == corrected_* ]] && tolerance=1e-3 || tolerance=1e-9
        near "${got[0]}" "$total" "$tolerance"
        near "${got[1]}" "$comm" 1e-9
        near "${got[2]}" "$weights" 1e-5
        near "${got[3]}" "$cache" 0
        cases=$((cases + 1))
    done < <(grep -v '^#\|^id,' "$1")
    ((cases >= 30))
}

# usage: refuses MESSAGE ARGUMENTS...
refuses() {
    run -2 "$LINKFIT" simulate "${@:2}"
    [[ $output == *"$1"* ]]
}

@test "Llama, Qwen2, prefix caching and lm_head match msmodeling" {
    matches_table "$ROOT/tests/data/msmodeling.csv" "$ROOT/tests/data/models"
}

@test "the outside cases match msmodeling" {
    need_shared
    matches_table "$SHARED/reference/e2e.csv" "$SHARED/reference/models"
}

@test "the newer families are near msmodeling, where that is right" {
    need_shared
    local cases=0 id model flags total weights cache compare got words
    while IFS=, read -r id model flags total _ weights cache compare; do
        echo "$id"
        read -ra words <<<"${flags/--compile-allow-graph-break/}"
        read -ra got < <("$LINKFIT" simulate "$SHARED/reference/models/$model" "${words[@]}" --json |
            jq -r '[.total_s, .weight_bytes, .kv_cache_bytes] | @tsv')
        ((${#got[@]} == 3))
        [[ $compare != all* ]] || near "${got[0]}" "$total" 0.03
        [[ $compare == nothing* ]] || near "${got[1]}" "$weights" 0.005
        [[ $compare == nothing* ]] || near "${got[2]}" "$cache" 0
        cases=$((cases + 1))
    done < <(tail -n +2 "$SHARED/reference/families.csv")
    ((cases >= 30))
}

@test "Kimi-K2 is DeepSeek-V3 under another name, without multi-token prediction" {
    config=$ROOT/tests/data/models/kimi_k2/config.json
    batch=(--num-queries 8 --query-length 256)
    jq '.model_type = "deepseek_v3"' "$config" >renamed.json
    near "$("$LINKFIT" simulate "$config" "${batch[@]}" --json | jq .total_s)" \
        "$("$LINKFIT" simulate renamed.json "${batch[@]}" --json | jq .total_s)" 0
    refuses "--draft eagle3" "$config" "${batch[@]}" --num-mtp-tokens 1
    run -0 "$LINKFIT" simulate "$config" "${batch[@]}" --num-mtp-tokens 1 --draft eagle3
    [[ $output == *"EAGLE3 1"* ]]
}

@test "latent attention without a query rank has one plain query projection" {
    config=$ROOT/tests/data/models/plain_queries/config.json
    jq '.q_lora_rank = 512' "$config" >ranked.json
    for preset in lookups all; do
        for model in "$config" ranked.json; do
            "$LINKFIT" simulate "$model" --num-queries 8 --query-length 256 --correct $preset --json
        done >steps.json
        # 12 layers have 2048 x 3072 weights in place of 512 x (2048 + 3072) and a norm's gain.
        jq -se '.[0].weight_bytes - .[1].weight_bytes == 12 * (2048 * 3072 - 512 * 5120 - 1024)' steps.json
    done
}

@test "--correct all selects the physical preset, which other flags then change" {
    run -0 "$LINKFIT" simulate "${EXPERTS[@]}" --correct all
    [[ $output == *"physical preset, random routing"*dispatch* && $output != *"msmodeling, this gives"* ]]
    "$LINKFIT" simulate "${EXPERTS[@]}" --correct all --routing balanced --expert-exchange all-to-all \
        --json | jq -e '.physical and any(.ops[]; .name == "all_to_all") and all(.ops[]; .name != "dispatch")'
    refuses "rate for fp8" "${DENSE[@]}" --quantize-linear-action FP8 --correct all
    run -0 "$LINKFIT" simulate "${DENSE[@]}" --quantize-linear-action FP8
    [[ $output == *"With --correct fp8 the step is refused"* ]]
}

@test "recurrent state is shown apart from the KV cache" {
    run -0 "$LINKFIT" simulate qwen3.5-27b --num-queries 64 --query-length 1 --decode
    [[ $output == *"0.01 of KV cache, 9.18 of recurrent state"* ]]
}

@test "groups that span two servers are noted" {
    run -0 "$LINKFIT" simulate llama-3.2-3b --num-queries 8 --query-length 1 --num-devices 24 --tp-size 8
    [[ $output != *"span two servers"* ]]
    run -0 "$LINKFIT" simulate glm-4.7 --num-queries 8 --query-length 1 --num-devices 24 --tp-size 24
    [[ $output != *"span two servers"* ]]
    jq '.num_attention_heads = 24 | .num_key_value_heads = 6' "$ROOT/tests/data/models/llama/config.json" >six.json
    run -0 "$LINKFIT" simulate six.json --num-queries 8 --query-length 1 --num-devices 24 --tp-size 6
    [[ $output == *"groups of 6 span two servers"* ]]
}

@test "the two cases that define the RoCE profile give msmodeling's totals" {
    run -0 "$LINKFIT" simulate "${DENSE[@]}"
    [[ $output == *"2.015345 s"* ]]
    run -0 "$LINKFIT" simulate "${EXPERTS[@]}" --compare $POD
    grep -E '0\.076207 s +0\.054077 s' <<<"$output"
    grep -E '\(43\.3%\) .*\(20\.1%\)' <<<"$output"
    grep -E 'roce +24\.5 GB/s' <<<"$output"
    [[ $output == *intra-node*sio*"--routing balanced"*"dispatch or combine"* ]]
}

@test "the note on routing gives the total that the flag gives" {
    "$LINKFIT" simulate "${EXPERTS[@]}" --json | jq -e '.notes[0] | contains("53.0 ms")'
    near "$("$LINKFIT" simulate "${EXPERTS[@]}" --routing balanced --json | jq .total_s)" 0.053 0.001
}

@test "--algorithm reaches the collectives" {
    layout=(--num-devices 32 --tp-size 32 --compile --json)
    for algorithm in library ring doubling hierarchical auto; do
        "$LINKFIT" simulate "${DENSE[@]}" "${layout[@]}" --algorithm $algorithm | jq .comm_s
    done >seconds
    jq -se '.[3] < .[1] / 2 and .[4] <= (.[1:4] | min)' seconds
    "$LINKFIT" simulate "${DENSE[@]}" "${layout[@]}" | jq -e 'any(.notes[]; test("--algorithm auto"))'
}

@test "predict names the algorithm that runs, whichever was asked for" {
    local op group asked used
    while read -r op group asked used; do
        run -0 "$LINKFIT" predict --op "$op" --group "$group" --bytes 4M --algorithm "$asked"
        [[ $output == *"Algorithm: $used"* ]]
    done <<'END'
all_to_all 0-31 auto pairwise
all_to_all 0-31 ring pairwise
all_gather 0-1 auto ring
broadcast 0-31 auto library
broadcast 0-31 doubling library
pingpong 0,16 auto direct
END
}

@test "time on links that were set by hand is assumed" {
    "$LINKFIT" simulate "${EXPERTS[@]}" --device "$ROOT/examples/fabrics/roce-4to1.json" --json |
        jq -e '.tiers | .[0].by_source_s.assumed == .[0].comm_s and .[1].by_source_s.nominal > 0'
}

@test "the reserve decides whether a model fits" {
    "$LINKFIT" simulate "${DENSE[@]}" --json | jq -e '.fits_in_memory and .reserved_bytes == 10737418240'
    run -0 "$LINKFIT" simulate "${DENSE[@]}" --reserved-memory-gb 31
    [[ $output == *"DOES NOT FIT"* ]]
}

@test "a calibrated profile gives an interval and says what was measured" {
    need_shared
    "$LINKFIT" fit "$SHARED/logs/runs/a3-roce.csv" -o fitted.json
    "$LINKFIT" simulate "${EXPERTS[@]}" --device fitted.json --json >step.json
    jq -e '.low_s < .total_s and .total_s < .high_s and .comm_by_source_s.measured > 0' step.json
    near "$(jq '.comm_by_source_s | add' step.json)" "$(jq .comm_s step.json)" 1e-9
    near "$(jq '.nominal_share' step.json)" "$(jq '1 - .comm_s / .total_s' step.json)" 1e-9
}

@test "each operator says where its time comes from" {
    "$LINKFIT" simulate glm-5 --num-queries 1 --query-length 1 --decode --device ${POD}_MEASURED --json >step.json
    jq -e '.ops[] | select(.name == "latent_attention") | .source == "extrapolated"' step.json
    jq -e 'any(.notes[]; contains("sparse attention follows from rates"))' step.json
    near "$(jq '.compute_by_source_s | add' step.json)" "$(jq .total_s step.json)" 1e-9
}

@test "timings of dispatch and combine in a run file replace the all-to-all" {
    echo op,group,bytes,seconds >run.csv
    for bytes in 65536 1048576 16777216; do
        printf '%s,0-31,%s,%s\n' dispatch $bytes $((bytes / 32768 + 50))e-6 \
            combine $bytes $((bytes / 16384 + 50))e-6 >>run.csv
    done
    "$LINKFIT" fit run.csv -o fitted.json
    "$LINKFIT" simulate "${EXPERTS[@]}" --device fitted.json --json >step.json
    # 256 rows of 7168 fp16 values, in each of 61 layers.
    near "$(jq '.ops[] | select(.name == "dispatch").total_s / 61' step.json)" 162e-6 0.02
    jq -e 'all(.ops[]; .name != "all_to_all") and all(.notes[]; test("no timings") | not)' step.json
}

@test "the trace holds every call and ends at the total" {
    "$LINKFIT" simulate "${DENSE[@]}" --num-devices 8 --tp-size 4 --pp-size 2 \
        --chrome-trace-file trace.json --json >step.json
    jq '[.traceEvents[] | select(.ph == "X" and .cat != "block")]' trace.json >calls.json
    near "$(jq 'last | (.ts + .dur) / 1e6' calls.json)" "$(jq .total_s step.json)" 1e-9
    near "$(jq 'map(.args.calls) | add' calls.json)" "$(jq '.ops | map(.calls) | add' step.json)" 0
    jq -e 'map(.tid) | unique == [0, 1]' calls.json
}

@test "the trace never replaces an input" {
    cp -r "$ROOT/tests/data/models/llama" .
    refuses "is not a Chrome trace" llama --num-queries 1 --query-length 1 --chrome-trace-file llama/config.json
    cmp llama/config.json "$ROOT/tests/data/models/llama/config.json"
}

@test "what is not modelled is refused by name" {
    refuses "--dcp-size" "${DENSE[@]}" --dcp-size 2
    refuses "MXFP4 is not modelled" "${DENSE[@]}" --quantize-linear-action MXFP4
    refuses "FP8 is not modelled" "${DENSE[@]}" --quantize-attention-action FP8
    refuses "enable_multistream is not" "${DENSE[@]}" --compilation-config enable_multistream
    refuses "no multi-token prediction" "${DENSE[@]}" --num-mtp-tokens 1
}

@test "a layout that cannot be is refused with the reason" {
    refuses "32" "${DENSE[@]}" --num-devices 64
    refuses "64 attention heads" "${DENSE[@]}" --num-devices 3 --tp-size 3
    refuses "does not divide --num-devices 4" "${DENSE[@]}" --num-devices 4 --tp-size 8
    refuses "--dp-size 3" "${DENSE[@]}" --num-devices 4 --dp-size 3
    refuses "--ep-size 3" "${DENSE[@]}" --num-devices 4 --ep-size 3
    refuses "below 1" "${DENSE[@]}" --prefix-cache-hit-rate 1
    refuses "needs --routing balanced" "${DENSE[@]}" --routing reference --routing-skew 2
}

@test "the largest counts overflow nothing" {
    most=2147483647
    "$LINKFIT" simulate deepseek-v3 --num-devices 32 --ep-size 32 --num-queries $most \
        --query-length $most --context-length $most --json |
        jq -e '.total_s > 1e12 and (.fits_in_memory | not)'
}

load common

DEVICE=ATLAS_800_A3_560T_128G_DIE_ROCE

# usage: step_ms PROFILE MODEL [simulate's flags]
step_ms() {
    "$LINKFIT" simulate "$2" --device "$1" --compile --correct all "${@:3}" --json 2>/dev/null | jq '.total_s * 1000'
}

# Results that `simulate` gives on a device with other efficiencies and an overhead.
plant_results() {
    "$LINKFIT" profile derive $DEVICE --name TRUE --set compute_efficiency=0.55 \
        --set memory_efficiency=0.75 --set step_overhead_s=0.002 -o true.json >/dev/null
    echo model,tp_size,batch,input_length,output_length,ttft_ms,tpot_ms
    for model in Qwen3-0.6B Qwen3-8B Qwen3-32B; do
        layout=(--num-devices 2 --tp-size 2 --num-queries 4)
        ttft=$(step_ms true.json $model "${layout[@]}" --query-length 4096)
        tpot=$(step_ms true.json $model "${layout[@]}" --query-length 1 --context-length 4224 --decode)
        echo "$model,2,4,4096,256,$ttft,$tpot"
    done
}

@test "validate predicts what simulate does, and --fit writes the planted profile" {
    plant_results >results.csv
    "$LINKFIT" validate results.csv --device true.json --json >true-errors.json
    jq -e '.error.points == 6 and .error.worst < 0.002' true-errors.json

    "$LINKFIT" validate results.csv --device $DEVICE --fit -o served.json --json >fit.json
    # The priors pull a little towards the datasheet, so the planted figures do not come out exactly.
    jq -e '.error.worst > 0.1 and .fit.leave_one_out_error.median < 0.05' fit.json
    near "$(jq .compute_efficiency served.json)" 0.55 0.05
    near "$(jq .memory_efficiency served.json)" 0.75 0.05
    near "$(jq .step_overhead_s served.json)" 0.002 0.05
    jq -e '.fit.undetermined | index("prefill_floor_s")' fit.json
    run -0 "$LINKFIT" profile show served.json
    [[ $output == *"serving results"*"not measured: roce"* ]]
}

@test "given decode cases alone, validate keeps what they cannot determine and names a run" {
    plant_results | cut -d, -f1-5,7 >results.csv
    run -0 "$LINKFIT" validate results.csv --device $DEVICE --fit
    [[ $output =~ compute\ efficiency\ +0.700\ +kept ]]
    [[ $output == *"would help most"*"vllm bench serve --dataset-name random"* ]]
}

@test "a file that is named twice counts once" {
    plant_results >results.csv
    "$LINKFIT" validate results.csv ./results.csv --device true.json --json |
        jq -e '.error.points == 6 and (.warnings | any(contains("named twice")))'
}

@test "a vLLM result takes its layout from the flags, and is predicted as by serving" {
    echo '{"model_id": "qwen3", "max_concurrency": 16, "completed": 64, "mean_ttft_ms": 2500,
        "total_input_tokens": 65536, "total_output_tokens": 16384, "mean_tpot_ms": 30}' >vllm.json
    run -2 "$LINKFIT" validate vllm.json --tp-size 4
    [[ $output == *"vllm.json:1: give --model"* ]]
    run -2 "$LINKFIT" validate vllm.json --model Qwen3-32B
    [[ $output == *"give --tp-size"* ]]
    for pools in --replicas=2 --prefill-devices=8; do
        "$LINKFIT" validate vllm.json --model Qwen3-32B --tp-size 4 $pools --json >checked.json
        "$LINKFIT" serving Qwen3-32B --tp-size 4 $pools --input-length 1024 --output-length 256 \
            --max-concurrency 16 --num-prompts 64 --json >served.json
        jq -e '[.cases[].queued] == [true, false] and .error.points == 2' checked.json
        near "$(jq '.cases[0].predicted_s * 1000' checked.json)" "$(jq .mean_ttft_ms served.json)" 1e-9
        near "$(jq '.cases[1].predicted_s * 1000' checked.json)" "$(jq .mean_tpot_ms served.json)" 1e-9
    done
}

@test "validate draws its figure, and replaces no input" {
    cp "$ROOT/examples/a3-serving.csv" results.dat
    "$LINKFIT" validate results.dat --device ATLAS_800_A3_752T_128G_DIE --figure errors.svg
    grep -q 'cann R1 decode, TPOT 44.9 ms' errors.svg
    [[ $(grep -c '^[-0-9]' errors.dat) == 9 ]]
    run -2 "$LINKFIT" validate results.dat --device ATLAS_800_A3_752T_128G_DIE --figure results.svg
    run -2 "$LINKFIT" validate results.dat --device ATLAS_800_A3_752T_128G_DIE --fit -o results.dat
    cmp results.dat "$ROOT/examples/a3-serving.csv"
}

@test "a result beyond the profile's grid names its line" {
    run -2 "$LINKFIT" validate "$ROOT/examples/a3-serving.csv" --device $DEVICE
    [[ $output == *"a3-serving.csv:7: "* ]]
}

@test "a TTFT that is all queue is flagged, until the server's limit is given" {
    echo '{"model_id": "Qwen/Qwen3-8B", "request_rate": 8.0, "max_concurrency": null,
        "completed": 100, "total_input_tokens": 100000, "total_output_tokens": 150000,
        "output_throughput": 41.551, "mean_ttft_ms": 1780000.0, "mean_tpot_ms": 24.0}' >vllm.json
    flags=(vllm.json --tp-size 1 --quantize-linear-action DISABLED)
    run -0 "$LINKFIT" validate "${flags[@]}"
    [[ $output == *"TTFT *"*"is left out"*--max-num-seqs* ]]
    "$LINKFIT" validate "${flags[@]}" --max-num-seqs 1 --json |
        jq -e '.error.points == 2 and (.cases[0].error - .cases[1].error | fabs) < 0.02'
}

@test "a wrong unit and a queue of unstated length are left out, and count as no site" {
    cat >results.csv <<END
site,concurrency,request_rate,input_length,output_length,ttft_ms,tpot_ms
a,1,,1024,64,130,21
a,,1,1024,64,140,22
b,1,,1024,64,0.13,0.021
c,,50,1024,16,130000,200
END
    "$LINKFIT" validate results.csv --model Qwen3-32B --tp-size 4 --fit --json | jq -e '
        .fit.sites == 1 and .error.points == 4 and (.warnings | any(contains("severalfold")) | not)
        and (.cases[4].not_counted_because | contains("unit"))
        and (.cases[6].not_counted_because | contains("num_prompts"))'
}

@test "validate warns of a closed loop's TTFT, and of a median in place of a mean" {
    echo '{"max_concurrency": 4, "completed": 8, "total_input_tokens": 800,
        "total_output_tokens": 80, "median_ttft_ms": 200, "median_tpot_ms": 30}' >vllm.json
    run -0 "$LINKFIT" validate vllm.json --model Qwen3-32B --tp-size 4
    [[ $output == *"no mean TTFT"*"wrong severalfold"* ]]
}

@test "the built-in measured profiles share one set of engine costs" {
    for name in ATLAS_800_A3_{560T_128G_DIE,560T_128G_DIE_ROCE,752T_128G_DIE}_MEASURED; do
        "$LINKFIT" profile show "$name" --json | jq -c '.figures | {scheduler_overhead_s,
            request_overhead_s, request_latency_s, prefill_floor_s, expert_imbalance}'
    done | jq -es 'unique | length == 1 and (.[0] | all(.source == "extrapolated"))'
}

# bats test_tags=slow
@test "the built-in engine costs are near a fresh fit" {
    need_shared
    name=ATLAS_800_A3_560T_128G_DIE_MEASURED
    "$ROOT/profiles/fit-measured.sh" "$LINKFIT" "$SHARED" .
    # A schedule is discrete, so the last digits of a step's time can move the fit a little.
    for key in scheduler_overhead_s request_overhead_s request_latency_s prefill_floor_s expert_imbalance; do
        near "$("$LINKFIT" profile show $name --json | jq .$key)" "$(jq .$key $name.json)" 0.25
    done
}

@test "a flag that a result contradicts is named" {
    printf '%s\n' input_length,output_length,concurrency,tp_size,tpot_ms 64,8,1,4,20 >result.csv
    run -0 "$LINKFIT" validate result.csv --model Qwen3-32B --tp-size 8
    [[ $output == *"result.csv says tp_size 4, and --tp-size says 8; the first is used"* ]]
}

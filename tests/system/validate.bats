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
    jq -e '.error.points == 6 and .error.worst < 1e-9' true-errors.json

    "$LINKFIT" validate results.csv --device $DEVICE --fit -o served.json --json >fit.json
    jq -e '.error.worst > 0.1 and .fit.leave_one_out_error.median < 0.01' fit.json
    near "$(jq .compute_efficiency served.json)" 0.55 0.001
    near "$(jq .memory_efficiency served.json)" 0.75 0.001
    near "$(jq .step_overhead_s served.json)" 0.002 0.001
    run -0 "$LINKFIT" profile show served.json
    [[ $output == *"serving results"*"not measured: roce"* ]]
}

@test "given decode cases alone, validate says what they cannot determine" {
    plant_results | cut -d, -f1-5,7 >results.csv
    run -0 "$LINKFIT" validate results.csv --device $DEVICE --fit
    [[ $output == *"cannot determine the compute efficiency; add the TTFT of long prompts"* ]]
}

@test "a file that is named twice counts once" {
    plant_results >results.csv
    "$LINKFIT" validate results.csv ./results.csv --device true.json --json |
        jq -e '.error.points == 6 and (.warnings | any(contains("named twice")))'
}

@test "a vLLM result takes its layout from the flags, and a queued TTFT is not counted" {
    echo '{"model_id": "qwen3", "max_concurrency": 16, "completed": 64, "mean_ttft_ms": 2500,
        "total_input_tokens": 65536, "total_output_tokens": 16384, "mean_tpot_ms": 30}' >vllm.json
    run -2 "$LINKFIT" validate vllm.json --tp-size 4
    [[ $output == *"vllm.json:1: give --model"* ]]
    run -2 "$LINKFIT" validate vllm.json --model Qwen3-32B
    [[ $output == *"give --tp-size"* ]]
    "$LINKFIT" validate vllm.json --model Qwen3-32B --tp-size 4 --json >together.json
    "$LINKFIT" validate vllm.json --model Qwen3-32B --tp-size 4 --disaggregated --json >apart.json
    jq -e '[.cases[].queued] == [true, false] and .error.points == 1' together.json
    near "$(jq '.cases[1].predicted_s' together.json)" \
        "$(jq '.cases[1].predicted_s + 15 * .cases[0].predicted_s / 255' apart.json)" 1e-9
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

@test "the manual gives the errors on published results as they come out" {
    "$LINKFIT" validate "$ROOT/examples/a3-serving.csv" --device ATLAS_800_A3_752T_128G_DIE --fit |
        grep % >now
    grep -xFf now "$ROOT/docs/validate.md" | diff now -
}

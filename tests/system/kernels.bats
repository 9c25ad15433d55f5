#!/usr/bin/env bats
# Kernel timings from a table or a profiler to a prediction and a step, as a user runs them.
load common

DIE=ATLAS_800_A3_752T_128G_DIE
PROFILER=$ROOT/tests/logs/kernel_details.csv

@test "a profiled step calibrates its kernels, and predict reads each back" {
    run -0 "$LINKFIT" fit "$PROFILER" --device $DIE --kernels-from ${DIE}_MEASURED \
        --profiled-context 3000 -o profile.json
    [[ $output == *"Kernels: 8 measured shapes"* ]]
    "$LINKFIT" import "$PROFILER" --profiled-context 3000 -o run.csv
    rows=0
    while IFS=, read -r op _ _ seconds _ _ _ _ _ _ _ _ variant _ _ _ shape; do
        "$LINKFIT" predict --device profile.json --op "$op" --variant "$variant" --shape "$shape" --json >got.json
        near "$(jq .seconds got.json)" "$seconds" 1e-6
        jq -e '.source == "measured" and .low_s < .seconds and .seconds < .high_s' got.json
        rows=$((rows + 1))
    done < <(grep -E '^(matmul|attention|experts|vector),' run.csv)
    ((rows == 8))
}

@test "a step takes the measured shapes, and says which operators they are" {
    "$LINKFIT" fit "$ROOT/examples/kernels.csv" --device $DIE -o profile.json
    "$LINKFIT" simulate Qwen/Qwen3-32B --device profile.json --num-devices 16 --tp-size 16 --compile \
        --correct all --quantize-linear-action DISABLED --num-queries 16 --query-length 1 \
        --context-length 4096 --decode --json >step.json
    near "$(jq '.ops[] | select(.name == "gate_up_proj") | .total_s' step.json)" 2240e-6 1e-3
    jq -e '.ops | map({(.name): .source}) | add
        | .gate_up_proj == "measured" and .attention == "measured" and .lm_head != "measured"' step.json
}

@test "kernels beside a run of links leave the links as they were" {
    "$LINKFIT" fit "$ROOT/examples/run.csv" -o links.json
    "$LINKFIT" fit "$ROOT/examples/kernels.csv" "$ROOT/examples/run.csv" -o both.json
    links='[.tiers, .calibration.curves, .calibration.launches]'
    diff <(jq "$links" links.json) <(jq "$links" both.json)
    jq -e '.kernels.points | length == 9' both.json
}

@test "a built-in measured profile has the formula and no correction, and says what follows from it" {
    run -0 "$LINKFIT" predict --device ${DIE}_MEASURED --op latent_attention \
        --shape "batch=24 query=1 context=4096 heads=128 kv_heads=1 head_dim=576"
    [[ $output == *"extrapolated, from the kernel formula, at the rates that were fitted to grouped-query"* ]]
    "$LINKFIT" profile show ${DIE}_MEASURED --json |
        jq -e '.kernels.points == [] and .figures.attention_cost_s.source == "extrapolated"'
}

@test "a what-if sets a term of the formula" {
    "$LINKFIT" profile derive $DIE --name SLOW --set kernel_formula.dispatch_cost_s=1ms -o slow.json
    seconds() {
        "$LINKFIT" predict --device "$1" --op dispatch --group 0-15 --shape "tokens=4 hidden=4096 top_k=8" --json
    }
    near "$(seconds slow.json | jq .seconds)" "$(seconds $DIE | jq '.seconds + 1e-3')" 1e-9
    seconds slow.json | jq -e '.source == "assumed" and .bytes == 262144'
}

@test "a kernel that is not fully stated is refused, by file and line where it has one" {
    printf 'op,group,bytes,seconds,variant,shape\nmatmul,0,,5us,bf16,m=1 n=2\n' >typed.csv
    run -2 "$LINKFIT" fit typed.csv
    [[ $output == *"typed.csv:2: the shape needs k"* ]]
    run -2 "$LINKFIT" predict --op vector --shape "tokens=1 hidden=8"
    [[ $output == *"vector needs a variant"* ]]
    run -2 "$LINKFIT" predict --op all_reduce --group 0-7 --shape "m=1 n=2 k=3"
    run -2 "$LINKFIT" predict --op all_reduce --group 0-7
    [[ $output == *"--bytes is required"* ]]
    run -2 "$LINKFIT" predict --op dispatch --group 0-7 --bytes 1K --shape "tokens=4 hidden=4096 top_k=8"
    [[ $output == *"not what --bytes gives"* ]]
}

@test "predict refuses an option that it would have to ignore" {
    run -2 "$LINKFIT" predict --op matmul --shape "m=1 n=2 k=3" --group 0-7
    [[ $output == *"matmul runs on one die"* ]]
    run -2 "$LINKFIT" predict --op matmul --shape "m=1 n=2 k=3" --bytes 4K
    [[ $output == *"from --shape, not --bytes"* ]]
    run -2 "$LINKFIT" predict --op dispatch --group 0-7 --shape "tokens=4 hidden=4096 top_k=8 ranks=32"
    [[ $output == *"ranks=32, and --group has 8"* ]]
}

@test "an eager kernel that was not timed says that the host's time is missing" {
    run -0 "$LINKFIT" predict --device ${DIE}_MEASURED --op matmul --shape "m=1 n=64 k=64" --mode eager
    [[ $output == *"leaves out the host's time"* ]]
}

@test "profile show counts the formula's terms by source, and --verbose lists them" {
    "$LINKFIT" profile derive ${DIE}_MEASURED --name SLOW --set kernel_formula.dispatch_cost_s=1ms -o slow.json
    run -0 "$LINKFIT" profile show slow.json
    [[ $output == *"kernel formula: 19 extrapolated, 1 assumed"* && $output != *softmax* ]]
    [[ $output == *"compute efficiency"* ]]
    run -0 "$LINKFIT" profile show slow.json --verbose
    [[ $output == *"softmax cost factor"* && $output != *"see --verbose"* ]]
    run -0 "$LINKFIT" profile show $DIE
    [[ $output != *"kernel formula"* ]]
}

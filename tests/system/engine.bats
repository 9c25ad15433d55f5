#!/usr/bin/env bats
# A deployment's own kernels and exchanges, on the doubles.
# shellcheck disable=SC2030,SC2031  # each test means to have an environment of its own
load doubles

KERNELS=(--only kernels --first calls.csv --rounds 1 --force -o run.csv)
ROUTED='tokens=4 hidden=1024 experts=16 top_k=4'

# usage: calls OP,GROUP,BYTES,VARIANT,SHAPE...
calls() {
    echo op,group,bytes,variant,shape,seconds >calls.csv
    printf '%s,1\n' "$@" >>calls.csv
}

# usage: kernel_s LAUNCH-COST BYTES      The doubles' time for a kernel that memory bounds.
kernel_s() {
    awk "BEGIN { print $1 + ($2) / (1759218604441.6 * 0.74) }"
}

# A mixture of experts that is small enough for the doubles to move its tokens.
small_model() {
    echo '{"model_type": "qwen3_moe", "hidden_size": 1024, "num_hidden_layers": 2, "head_dim": 128,
        "num_attention_heads": 4, "num_key_value_heads": 2, "intermediate_size": 1024,
        "moe_intermediate_size": 128, "num_experts": 4, "num_experts_per_tok": 1,
        "vocab_size": 1024}' >config.json
}

@test "products with NZ weights and a cold cache, and the experts' two, come back within 2%" {
    local shape='m=16 n=4096 k=7168 cold=1' m=16 n=4096 k=7168
    calls "matmul,0,,bf16,$shape" "matmul,0,,int8,$shape" "matmul,0,,w8a8_dynamic,$shape" \
        'matmul,0,,bf16,m=3 n=1000 k=1000 cold=1' \
        'experts,0,,int8,tokens=8 hidden=2048 width=768 experts=64 top_k=8 ranks=8 rows=19 active=7 cold=1'
    DOUBLE_ENQUEUE_S=39e-6 bench 1 --ops matmul,experts "${KERNELS[@]}"
    ended 0
    [[ $output != *warning* ]]
    planted "^matmul,.*,bf16,.*,graph,$shape" "$(kernel_s 6.5e-6 "2 * ($m + $n) * $k + 2 * $m * $n")"
    planted "^matmul,.*,int8,.*,graph,$shape" "$(kernel_s 6.5e-6 "($m + $n) * $k + 2 * $m * $n")"
    planted "^matmul,.*,w8a8_dynamic,.*,graph,$shape" "$(kernel_s 9.2e-6 "(4 * $m + $n) * $k + 2 * $m * $n")"
    planted '^matmul,.*m=3 n=1000' "$(kernel_s 6.5e-6 '2 * 1008 * 1008')"
    planted '^experts,.*,graph,.*rows=19 active=7' "$(kernel_s 13e-6 '3 * 7 * 2048 * 768')"
}

@test "cuBLAS times a model's products, and says what it leaves out" {
    use nccl
    calls 'matmul,0,,w8a8_dynamic,m=16 n=512 k=256' "dispatch,0-1,,bf16,$ROUTED"
    bench 2 "${KERNELS[@]}"
    ended 0 'dispatch cannot be measured at one or more shapes: NCCL has no such kernel'
    grep -q '^matmul,.*,int8,.*,graph,m=16 n=512 k=256' run.csv
}

@test "dispatch and combine come back within 2%" {
    calls "dispatch,0-3,,int8,$ROUTED" "dispatch,0-3,,bf16,$ROUTED" "combine,0-3,,bf16,$ROUTED"
    DOUBLE_ENQUEUE_S=39e-6 DOUBLE_HCCS='1e-6 1e9 1' bench 4 --ops dispatch,combine "${KERNELS[@]}"
    ended 0
    planted '^dispatch,0-3,32768,.*,int8,.*,graph,tokens=4' 41.384e-6
    planted '^dispatch,0-3,32768,.*,bf16,' 57.768e-6
    planted '^combine,0-3,32768,' 67.768e-6
}

# bats test_tags=slow,alone
@test "dispatch and combine cross RoCE by the hierarchical algorithm, in a buffer that fits it" {
    calls "dispatch,0-15,,int8,$ROUTED" "combine,0-15,,bf16,$ROUTED" "combine,4-11,,bf16,$ROUTED"
    "$LINKFIT" profile derive ATLAS_800_A3_560T_128G_DIE_ROCE --name SMALL --grid 2x4x2 -o small.json
    DOUBLE_ROCE='7e-6 0.5e9 1' bench_on_two_servers 8 --device small.json \
        --ops dispatch,combine "${KERNELS[@]}"
    ended 0 'across RoCE it takes whole servers'
    planted '^dispatch,0-15,' 57.768e-6
    planted '^combine,0-15,' 100.536e-6
    grep -qx '# env.HCCL_BUFFSIZE: 407' run.csv
}

# bats test_tags=slow
@test "HCCL_BUFFSIZE is raised for dispatch, unless the user has set it" {
    calls 'dispatch,0-1,,int8,tokens=48 hidden=1024 experts=1024 top_k=1' "dispatch,0-1,,int8,$ROUTED"
    bench 2 --ops dispatch "${KERNELS[@]}"
    ended 0
    grep -qx '# env.HCCL_BUFFSIZE: 243' run.csv
    grep -q '^dispatch,.*tokens=48' run.csv
    HCCL_BUFFSIZE=200 bench 2 --ops dispatch "${KERNELS[@]}"
    ended 0 'HCCL_BUFFSIZE, 200 MiB, is too small'
    [[ $(grep -o 'tokens=[0-9]*' run.csv | sort -u) == tokens=4 ]]
}

@test "a kernel with a wrong result leaves no row" {
    calls "combine,0-1,,bf16,$ROUTED"
    DOUBLE_FAULT=corrupt bench 2 --ops combine "${KERNELS[@]}"
    ended 3 'wrong result: a value of token'
    run ! grep -q '^combine,' run.csv
    DOUBLE_FAULT=miscount bench 1 --ops launch "${KERNELS[@]}"
    ended 0 'mma launch cannot be measured: wrong result: an element of the product'
    run ! grep -q ',mma,' run.csv
}

@test "a list of calls that no device could time is refused with its line" {
    calls 'all_reduce,0-1,64,,' 'matmul,0,,w4a8,m=1 n=64 k=64'
    bench 1 "${KERNELS[@]}"
    ended 2 'calls.csv:3: the bench times kernels in bf16 and int8'
    bench 2 --ops dispatch -o run.csv
    ended 2 "dispatch is timed at a model's shapes"
}

# bats test_tags=slow,alone
@test "calibrate --model times its exchanges, products, dispatch and combine, in under 50 lines" {
    small_model
    run "$LINKFIT" calibrate -np 2 --launches 2 --budget 2s --max-bytes 64K --model config.json \
        --num-devices 2 --ep-size 2 -o out
    ended 0
    ((${#lines[@]} < 50))
    [[ $(awk -F, '$17 { print $1, $5 }' out/run.csv | sort -u | xargs) == \
        'combine 0 combine 1 dispatch 0 dispatch 1 experts 0 experts 1 matmul 0 matmul 1 op launch' ]]
    [[ $(ls out) == *.json$'\nreport\nrun.csv' ]]
}

# bats test_tags=slow
@test "a kernel that fails does not cost a calibration its links" {
    # shellcheck disable=SC2016  # each rank's shell expands it
    each_rank '[[ $* != *"--only=kernels"* ]] || kill -SEGV $$;'
    run "$LINKFIT" calibrate -np 2 --launches 2 --bench "$BENCH" --ops pingpong,launch \
        --bench-option=--sizes=64,1M --bench-option=--rounds=1 -o out
    ended 0 'warning: ' 'a launch of the kernels failed'
    grep -qx '# finished: yes' out/run.csv
    grep -q '^pingpong,' out/run.csv
}

# bats test_tags=slow
@test "a calibration without the operator library says so, and one of kernels alone works" {
    libraries acl hccl
    run "$LINKFIT" calibrate -np 2 --launches 1 --max-bytes 64 --bench-option=--rounds=1 -o out
    ended 0 'compute cannot be measured: cannot load'
    [[ $output != *'a launch of the kernels failed'* ]]
    use hccl
    run "$LINKFIT" calibrate -np 2 --launches 1 --ops launch --bench-option=--rounds=1 -o kernels
    ended 0
    [[ $(grep -v '^#' kernels/run.csv | cut -d, -f1 | sort -u | xargs) == 'launch op' ]]
}

#!/usr/bin/env bats
# The HCCL and NCCL back ends, unchanged, against the doubles in tests/doubles.
# shellcheck disable=SC2030,SC2031  # each test means to have an environment of its own
load doubles

# usage: within_2_percent JQ-PATH WANTED
within_2_percent() {
    near "$(jq "$1" profile.json)" "$2" 0.02
}

planted_figures_come_back() {
    local tiers=('9e-6 17e9 0.65' '2.2e-6 144e9 0.9' '0.9e-6 171e9 0.78')
    export DOUBLE_ROCE=${tiers[0]} DOUBLE_HCCS=${tiers[1]} DOUBLE_SIO=${tiers[2]} \
        DOUBLE_STATIC_S=12e-6 DOUBLE_COMPUTE_EFFICIENCY=0.58 DOUBLE_MEMORY_EFFICIENCY=0.87 \
        DOUBLE_MATMUL_LAUNCH_S=8e-6 DOUBLE_ADD_LAUNCH_S=1.5e-6
    bench_on_two_servers 4 --ops pingpong,all_reduce,matmul,memory,launch \
        --sizes 8,1K,1M,2M,4M --mode graph --rounds 1 --no-contention -o run.csv
    ended 0 "Transport: $1"
    "$LINKFIT" fit run.csv -o profile.json

    local tier latency bandwidth efficiency
    for tier in 0 1 2; do
        read -r latency bandwidth efficiency <<<"${tiers[tier]}"
        within_2_percent ".tiers[$tier].latency_s" "$latency"
        within_2_percent ".tiers[$tier].bandwidth_bytes_ps" "$bandwidth"
        within_2_percent ".tiers[$tier].comm_efficiency" "$efficiency"
    done
    within_2_percent .comm_static_cost_s "$DOUBLE_STATIC_S"
    within_2_percent .compute_efficiency "$DOUBLE_COMPUTE_EFFICIENCY"
    within_2_percent .memory_efficiency "$DOUBLE_MEMORY_EFFICIENCY"
    within_2_percent .static_cost.mma_op_cost_s "$DOUBLE_MATMUL_LAUNCH_S"
    within_2_percent .static_cost.gp_op_cost_s "$DOUBLE_ADD_LAUNCH_S"
    run "$LINKFIT" profile show profile.json
    ended 0 'stand-in measured on a test double'
}

# bats test_tags=alone
@test "HCCL: three planted tiers, compute, memory and launch costs come back within 2%" {
    planted_figures_come_back hccl
}

# bats test_tags=slow,alone
@test "NCCL: three planted tiers, compute, memory and launch costs come back within 2%" {
    use nccl
    planted_figures_come_back nccl
}

# bats test_tags=alone
@test "every operation and algorithm delivers the right bytes, on three ranks too" {
    for transport in hccl nccl; do
        use $transport
        bench 3 --transport $transport --grid 3 --ops all --only links --algorithm library,ring,doubling \
            --sizes 96,3K --rounds 1 --force -o run.csv
        ended 0
        for op in pingpong stream all_reduce all_gather reduce_scatter all_to_all broadcast \
            scatter sendrecv; do
            grep -q "^$op," run.csv
        done
        grep -q '^all_reduce,0-2,.*,ring,' run.csv
        grep -qx '# stand_in: yes' run.csv
    done
}

@test "a corrupted byte is reported" {
    for transport in hccl nccl; do
        use $transport
        DOUBLE_FAULT=corrupt bench 2 "${QUICK[@]}" --force
        ended 3 'rank 1' 'corrupted payload'
    done
}

@test "a missing symbol is named, and auto does not fall back" {
    libraries acl hccl-incomplete
    bench 2 "${QUICK[@]}"
    ended 3 'libhccl.so lacks the symbol HcclAlltoAll'
    libraries nccl-incomplete cuda
    bench 2 "${QUICK[@]}"
    ended 3 'libnccl.so.2 lacks the symbol ncclSend'
    [[ ! -e run.csv ]]
}

@test "a device without its collective library is an error with the cure" {
    libraries acl
    bench 2 "${QUICK[@]}"
    ended 3 'cannot load libhccl.so' set_env.sh
}

@test "libraries without a device are a reason to skip" {
    for transport in hccl nccl; do
        use $transport
        DOUBLE_DEVICES=0 bench 2 --transport $transport "${QUICK[@]}"
        ended 77
    done
    [[ ! -e run.csv ]]
}

# bats test_tags=slow
@test "a hung stream is reported at the deadline" {
    for transport in hccl nccl; do
        use $transport
        DOUBLE_FAULT=hang bench 2 --deadline 3s "${QUICK[@]}" --force
        ended 3 'the stream of device' 'hung for 3.00 s'
    done
}

@test "the libraries' own errors are passed on" {
    DOUBLE_FAULT=dead bench 2 "${QUICK[@]}" --force
    ended 3 'aclrtSetDevice failed with status 107001; CANN says: EE1001: cannot open the device'
    DOUBLE_FAULT=bootstrap bench 2 "${QUICK[@]}" --force
    ended 3 HcclCommInitRootInfo 'tcp connect fail' HCCL_SOCKET_IFNAME
    DOUBLE_FAULT=remote bench 2 --deadline 3s "${QUICK[@]}" --force
    ended 3 'HCCL reports "error cqe"'
    use nccl
    DOUBLE_FAULT=bootstrap bench 2 "${QUICK[@]}" --force
    ended 3 ncclCommInitRank 'NCCL says: cannot reach the root'
}

@test "a device that another job is using draws a warning" {
    for transport in hccl nccl; do
        use $transport
        DOUBLE_FAULT=busy bench 2 --only links --dry-run
        ended 0 'another job seems to be using device 1 (16 GiB'
    done
    bench 2 --only links --dry-run
    [[ $output != *'another job'* ]]
}

@test "ranks are placed by physical id, with CANN 8.1 too" {
    for runtime in acl acl-8.1; do
        libraries $runtime hccl aclnn
        ASCEND_RT_VISIBLE_DEVICES=1,2,3 bench 3 "${QUICK[@]}" --force
        ended 0 'MPI ranks 0-2 at 1-3'
        # The planted one-way times of SIO and of HCCS.
        near "$(awk -F, '/^pingpong,2 3,64,/ { print $4; exit }' run.csv)" 8.6e-6 0.001
        near "$(awk -F, '/^pingpong,1 [23],64,/ { print $4; exit }' run.csv)" 9.4e-6 0.001
    done
}

@test "ranks that each see only their own device are placed by it" {
    # shellcheck disable=SC2016  # each rank's shell expands it
    run mpirun -np 2 bash -c 'ASCEND_RT_VISIBLE_DEVICES=$((4 + 2 * OMPI_COMM_WORLD_RANK)) exec "$@"' \
        bash "$BENCH" --only links --dry-run
    ended 0 'MPI ranks 0 1 at 4 6' 'intra-node: reachable' 'sio: not reachable'
}

@test "two ranks on one device are refused" {
    ASCEND_RT_VISIBLE_DEVICES=3,4 bench 3 --only links --dry-run
    ended 2 'device 3 of' 'one rank a device'
}

@test "the SoC, the versions and HCCL's variables are recorded" {
    HCCL_ALGO='level0:NA;level1:ring' bench 4 "${QUICK[@]}"
    ended 0
    grep -qx '# setting.accelerator: a test double of Ascend910_9362' run.csv
    grep -qx '# version.hccl: 8.5.0' run.csv
    grep -qx '# env.HCCL_ALGO: level0:NA;level1:ring' run.csv
}

@test "large HCCL buffers leave room for fewer communicators" {
    # Each takes 16 of the 64 GiB, and rank 0 is in more than three groups.
    HCCL_OP_EXPANSION_MODE=AI_CPU HCCL_BUFFSIZE=8192 bench 6 "${QUICK[@]}"
    ended 0
}

@test "ranks whose HCCL settings differ are refused" {
    run mpirun -np 1 "$BENCH" --only links --dry-run : -np 1 env HCCL_BUFFSIZE=400 "$BENCH" --only links --dry-run
    ((status != 0))
    [[ $output == *HCCL_BUFFSIZE* ]]
}

@test "without the operator library the links are still measured" {
    libraries acl hccl
    bench 2 --sizes 64,4K --rounds 1 -o run.csv
    ended 0 'compute cannot be measured: cannot load'
    grep -q '^pingpong,' run.csv
}

@test "blocking launches give a warning, not the host's time as a launch cost" {
    use nccl
    CUDA_LAUNCH_BLOCKING=1 bench 2 --ops launch,all_reduce --sizes 64 --rounds 1 -o run.csv
    ended 0 'the host cannot enqueue launch ahead of the device, so it is left out'
    run ! grep -q '^launch,' run.csv
}

@test "one operator that blocks the host does not take the other probes with it" {
    DOUBLE_BLOCKING=int8 bench 2 --ops matmul --rounds 1 -o run.csv
    ended 0 'the host cannot enqueue matmul ahead of the device'
    grep -q '^matmul,.*,bf16,' run.csv
    run ! grep -q '^matmul,.*,int8,' run.csv
}

@test "int8 products run on a CANN without the operators for NZ weights" {
    libraries acl hccl aclnn-8.1
    bench 2 --ops matmul --rounds 1 -o run.csv
    ended 0
    grep -q '^matmul,.*,int8,' run.csv
}

@test "HCCS between servers never lands in a RoCE tier" {
    bench_on_two_servers 1 --device ATLAS_800_A3_560T_128G_DIE "${QUICK[@]}"
    ended 0
    grep -qx '# setting.network: super-pod' run.csv
    run "$LINKFIT" fit run.csv --device ATLAS_800_A3_560T_128G_DIE_ROCE -o profile.json
    ended 2 'joins its servers by RoCE'
}

@test "RoCE between servers never lands in a super pod's tier" {
    HCCL_INTER_HCCS_DISABLE=true bench_on_two_servers 1 --device ATLAS_800_A3_560T_128G_DIE --only links --dry-run
    ended 2 'HCCL used RoCE'
    # 1023 is the server id outside a super pod.
    DOUBLE_SERVER=1023 bench_on_two_servers 1 --device ATLAS_800_A3_560T_128G_DIE --only links --dry-run
    ended 2 'HCCL used RoCE'
}

@test "calibrate gets RoCE between servers, but not inside super pods that RoCE joins" {
    calibrate_on_two_servers() {
        run "$ROOT/tests/beds/two-nodes.sh" -s 1 -- "$LINKFIT" calibrate -np 2 --launches 1 \
            --ops pingpong --bench-option=--sizes=64,1M --bench-option=--rounds=1 "$@"
        need_bed
        ended 0
    }
    calibrate_on_two_servers -o roce
    grep -qx '# setting.network: roce' roce/run.csv
    calibrate_on_two_servers --device "$ROOT/examples/fabrics/two-superpods.json" -o pods
    grep -qx '# setting.network: super-pod' pods/run.csv
}

@test "with both networks, the hosts must fill the grid pod by pod" {
    need_namespaces --uts true
    "$LINKFIT" profile derive "$ROOT/examples/fabrics/two-superpods.json" --name PODS \
        --grid 2x2x8x2 -o pods.json
    # usage: hosts_in_pods POD...      One host of one rank for each.
    hosts_in_pods() {
        # shellcheck disable=SC2016  # each rank's shell expands it
        PODS="$*" run timeout 300 unshare --map-root-user mpirun -np $# unshare --uts bash -c '
            pods=($PODS) rank=$OMPI_COMM_WORLD_RANK
            hostname "host$rank"
            DOUBLE_POD=${pods[rank]} DOUBLE_SERVER=$rank exec "$@"' bash \
            "$BENCH" --device pods.json --only links --dry-run
    }
    hosts_in_pods 0 0 1
    ended 0 'roce: reachable' 'super-pod: reachable'
    hosts_in_pods 0 1 0
    ended 2 'host0 and host1 are joined by roce, but fall on the tier super-pod'
}

@test "two host names on one server are refused, unless the user puts them in two super pods" {
    DOUBLE_SERVER=5 bench_on_two_servers 1 --only links --dry-run
    ended 2 'report the same super pod and server id'
    # shellcheck disable=SC2016  # each rank's shell expands it
    each_rank 'HCCL_LOGIC_SUPERPOD_ID=$OMPI_COMM_WORLD_RANK'
    HCCL_INTER_HCCS_DISABLE=TRUE DOUBLE_SERVER=5 bench_on_two_servers 1 --only links --dry-run
    ended 0 'roce: reachable'
}

@test "the error counters of the NPU ports that rose are recorded" {
    PATH=$ROOT/tests/doubles/ascend:$PATH DOUBLE_PORT_READINGS=$PWD \
        bench_on_two_servers 2 "${QUICK[@]}"
    ended 0
    grep -q '^# ports: device 0, device 1, -, .* -, device 0, device 1$' run.csv
    diff <(grep '^# port_errors' run.csv) <(printf '# port_errors.%d.roce_new_pkt_rty_num: 7\n' 1 17)
}

# bats test_tags=slow,alone
@test "links that the library sets up at their first use do not eat the budget" {
    DOUBLE_CONNECT_S=8 bench 2 --ops pingpong --max-bytes 4K --budget 6s --rounds 1 -o run.csv
    ended 0
    [[ $(grep '^# measured_s' run.csv | tail -n 1) == *': '[0-7].* ]]
    (($(grep '^pingpong' run.csv | cut -d, -f3 | sort -u | wc -l) > 10))
}

@test "on servers cabled port to port, only the cabled pairs are measured" {
    PATH=$ROOT/tests/doubles/ascend:$PATH DOUBLE_CABLING=direct \
        bench_on_two_servers 2 --deadline 30s "${QUICK[@]}"
    ended 0
    grep -q '^pingpong,0 16,' run.csv
    run ! grep -q '^pingpong,\(0 17\|1 16\),' run.csv
}

# bats test_tags=alone
@test "calibrate runs on the doubles, calls the result a stand-in and reports a busy device" {
    DOUBLE_FAULT=busy run "$LINKFIT" calibrate -np 2 --launches 2 --budget 4s -o out
    ended 0 'a test double'
    [[ $(grep '^# warnings' out/run.csv | grep -o 'using device 1') == 'using device 1' ]]
    grep -q 'another job seems to be using device 1' out/report/index.html
    jq -e .stand_in out/ATLAS_800_A3_560T_128G_DIE_ROCE.json
}

#!/usr/bin/env bats
# What would spoil a first run on Atlas A3 servers, played on the doubles.
# shellcheck disable=SC2030,SC2031  # each test means to have an environment of its own
load doubles

ONE_SIZE=(--ops all_reduce --mode graph --rounds 1 --no-contention --force -o run.csv --sizes)

with_port_tool() {
    export PATH=$ROOT/tests/doubles/ascend:$PATH
}

check_two_servers() {
    run "$ROOT/tests/beds/two-nodes.sh" -s 2 -- "$LINKFIT" calibrate --check -np 4 --ops all_reduce \
        --max-bytes 4K -- -x PATH -x "DOUBLE_FAULT=${DOUBLE_FAULT-}"
    need_bed
}

@test "slow send and receive do not become the collectives' latency" {
    DOUBLE_AI_CPU_S=18e-6 DOUBLE_STATIC_S=2e-6 DOUBLE_HCCS='1.1e-6 131e9 0.8' \
        ASCEND_RT_VISIBLE_DEVICES=0,2,4,6 bench 4 \
        --ops pingpong,all_reduce --sizes 16,1K,64K,1M --mode graph --rounds 1 -o run.csv
    ended 0
    "$LINKFIT" fit run.csv -o profile.json
    near "$(jq '.tiers[1].latency_s' profile.json)" 1.1e-6 0.1
}

# On two dies of each server, an all-reduce of 1 MiB takes 8 us, and twice:
#   by levels   0.6 us + 0.5 MiB / (183 GB/s x 0.85) over SIO, then 7 us + 0.25 MiB / (21 GB/s x 0.9)
#   flat        2 x 7 us + 0.75 MiB / (21 GB/s x 0.9)
@test "each server gets a super pod id of its own, even where one id reached them all" {
    HCCL_LOGIC_SUPERPOD_ID=7 bench_on_two_servers 2 "${ONE_SIZE[@]}" 1M
    ended 0
    grep -q '^# differs.env.HCCL_LOGIC_SUPERPOD_ID: linkfit-host-0 on ranks 0 1; linkfit-host-2 ' run.csv
    grep -qx '# setting.network: roce' run.csv
    planted '^all_reduce,0 1 16 17,' 57.68e-6
    run ! grep -q HCCL_INTER_HCCS_DISABLE run.csv
}

# bats test_tags=slow
@test "a user who serves with HCCS disabled is measured that way" {
    HCCL_INTER_HCCS_DISABLE=TRUE bench_on_two_servers 2 "${ONE_SIZE[@]}" 1M
    ended 0
    planted '^all_reduce,0 1 16 17,' 119.2e-6
    run ! grep -q HCCL_LOGIC_SUPERPOD_ID run.csv
}

@test "with 40 us to enqueue, graph and eager times both come back within 2%" {
    for transport in hccl nccl; do
        use $transport
        DOUBLE_ENQUEUE_S=39e-6 bench 2 --ops pingpong,all_reduce --sizes 64 --rounds 1 --force -o run.csv
        ended 0
        planted '^all_reduce,.*,graph,$' 9.2e-6
        planted '^all_reduce,.*,eager,$' 40e-6
        planted '^pingpong,.*,graph,$' 8.6e-6
        planted '^pingpong,.*,eager,$' 40e-6
    done
}

@test "an operation that blocks the host is recorded as eager, never as graph" {
    HCCL_OP_EXPANSION_MODE=AI_CPU bench 2 --ops scatter,all_reduce --sizes 64 --mode graph --rounds 1 -o run.csv
    ended 0 'cannot enqueue scatter ahead of the device, so it is timed only eagerly'
    [[ $(awk -F, '/^(scatter|all_reduce),/ { print $1, $16 }' run.csv | sort -u | xargs) == 'all_reduce graph scatter eager' ]]
}

@test "an HCCL_IF_IP of the first server is dropped on the second, and kept on the first" {
    HCCL_IF_IP=198.18.0.1 bench_on_two_servers 1 "${ONE_SIZE[@]}" 64
    ended 0
    grep -qx '# differs.env.HCCL_IF_IP: 198.18.0.1 on rank 0; unset on rank 1' run.csv
}

@test "Open MPI is told the interface that joins the servers, or else to avoid container bridges" {
    need_namespaces --net ip link add docker0 type veth
    # shellcheck disable=SC2016  # the script expands it
    printf '#!/bin/sh\n[ "$1" != --version ] || exec echo Open MPI\nenv >environment\n' >mpirun
    chmod +x mpirun
    unset OMPI_MCA_btl_tcp_if_include OMPI_MCA_oob_tcp_if_include
    # usage: given VARIABLE=VALUE FLAG...      Prints what Open MPI was told of its interfaces.
    given() {
        unshare --map-root-user --net sh -ec '
            ip link add docker0 type veth peer name enp7
            ip address add 172.17.0.1/16 dev docker0
            ip address add 198.18.0.1/24 dev enp7
            ip link set docker0 up
            ip link set enp7 up
            exec env "$@"' sh "$1" "$LINKFIT" calibrate --check --mpirun ./mpirun "${@:2}" >/dev/null
        grep -o 'btl_tcp_if_.*' environment || true
    }
    [[ $(given HCCL_SOCKET_IFNAME=eth,enp -- --host a,b) == btl_tcp_if_include=enp7 ]]
    [[ $(given HCCL_IF_IP=198.18.0.1 -- --host a,b) == btl_tcp_if_include=enp7 ]]
    [[ $(given HCCL_SOCKET_IFNAME=^docker -- --host a,b) == btl_tcp_if_exclude=lo,docker0 ]]
    [[ $(given A=B --interface bond0 -- --host a,b) == btl_tcp_if_include=bond0 ]]
    grep -qx HCCL_SOCKET_IFNAME==bond0 environment
    [[ -z $(given A=B --interface bond0 -- --mca btl_tcp_if_include ib0) ]]
    [[ -z $(given HCCL_SOCKET_IFNAME=enp -np 2) ]]
}

@test "collectives run on the vector cores, one communicator at a time, unless told otherwise" {
    export DOUBLE_AI_CPU_S=25e-6
    bench 3 "${ONE_SIZE[@]}" 64
    ended 0
    grep -qx '# env.HCCL_OP_EXPANSION_MODE: AIV' run.csv
    planted '^all_reduce,0 1,' 9.2e-6
    planted '^all_reduce,0 2,' 10.8e-6
    HCCL_OP_EXPANSION_MODE=AI_CPU bench 2 "${ONE_SIZE[@]}" 64
    ended 0
    planted '^all_reduce,0 1,' 34.2e-6
}

@test "two servers of one name are told apart" {
    # shellcheck disable=SC2016  # each rank's shell expands it
    each_rank 'hostname localhost; DOUBLE_SERVER=$OMPI_COMM_WORLD_RANK'
    bench_on_two_servers 1 "${ONE_SIZE[@]}" 64
    ended 0 'roce: reachable'
    grep -qx '# hosts: localhost localhost#2' run.csv
}

@test "--check lists what it has checked, and writes nothing" {
    with_port_tool
    check_two_servers
    ended 0 'hccl loads on every rank' 'all are up and have an address' 'off for every die' \
        'delivers the right bytes' 'Ready'
    [[ $(grep -o '^[a-zA-Z]\+  ' <<<"$output" | xargs) == 'libraries devices ports TLS reach payloads kernels' ]]
    [[ -z $(ls) ]]
}

# bats test_tags=slow
@test "--check gives the cure for unequal TLS switches, a port that is down and a missing route" {
    with_port_tool
    DOUBLE_FAULT=tls check_two_servers
    ended 3 'rank 1: TLS is on' 'rank 3: TLS is on' 'hccn_tool -i N -tls -s enable 0'
    DOUBLE_FAULT=down check_two_servers
    ended 3 'the port of device 1 of node1 is down: check its cable'
    DOUBLE_FAULT=unrouted check_two_servers
    ended 3 'node1 reaches no other server' gateways
    [[ $output == *'off for every die'* && $output != *Ready* ]]
}

@test "without the port tool, unequal TLS switches are still named as the likely cause" {
    DOUBLE_FAULT=tls bench 2 "${ONE_SIZE[@]}" 64
    ended 3 'parameter error' 'the TLS switch'
}

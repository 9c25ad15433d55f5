# linkfit-bench under real Open MPI on this host.
load common

bench() {
    local ranks=$1
    shift
    mpirun -np "$ranks" "$BENCH" "$@"
}

# usage: column FILE NUMBER      the distinct values, on one line
column() {
    grep -v '^#' "$1" | tail -n +2 | cut -d, -f"$2" | LC_ALL=C sort -u | paste -sd'|'
}

@test "help, version and the man page need no launcher" {
    run -0 "$BENCH" --help
    [[ $output == *--all-pairs* && $output == *"mpirun -np"* ]]
    run -0 "$BENCH" --version
    [[ $output == "linkfit-bench "[0-9]* ]]
    run -0 "$BENCH" --manual
    [[ $output == *.TH* ]]
}

# bats test_tags=alone
@test "four ranks on one host sweep two tiers, as a stand-in that can be fitted" {
    run -0 bench 4 --transport mpi --budget 3s --max-bytes 1M -o out/run.csv
    [[ $output == *"roce: not reachable"* && $output == *"sio: reachable"* ]]
    [[ $output == *STAND-IN* && $output != *$'\r['* ]]
    [[ $(column out/run.csv 1) == 'all_gather|all_reduce|all_to_all|pingpong|reduce_scatter|stream' ]]
    [[ $(column out/run.csv 2) == '0 1|0 2|0-3|1 3|2 3' ]]
    [[ $(tail -n 1 out/run.csv) == '# finished: yes' ]]
    "$LINKFIT" fit out/run.csv --json -o profile.json >fit.json
    jq -e '.stand_in and [.tiers[].source] == ["nominal", "measured", "measured"]' fit.json
}

# bats test_tags=alone
@test "every operation and algorithm delivers the right bytes, on an odd number of ranks too" {
    run -0 bench 3 --transport mpi --check --ops all --max-bytes 64K \
        --algorithm library,ring,doubling,hierarchical
    [[ $output == *"self-check of mpi passed"* ]]
    [[ -z $(ls) ]]
}

@test "a dry run shows the plan and writes nothing; no buffer exceeds --max-bytes" {
    bench 4 --transport mpi --dry-run --json --max-bytes 1M -o run.csv >plan.json
    [[ ! -e run.csv ]]
    jq -e '[.tiers[].reachable] == [false, true, true] and [.placement[].position] == [0, 1, 2, 3]
        and ([.plan[].bytes[]] | max == 1048576)
        and ([.plan[] | select(.op == "all_gather" and .group == "0-3") | .bytes[]] | max == 262144)
        ' plan.json
}

@test "an existing run is overwritten only with --force" {
    local small=(--transport mpi --ops pingpong --sizes '8,1K' --rounds 2 -o run.csv)
    echo precious >run.csv
    run -2 bench 2 "${small[@]}"
    [[ $output == *"run.csv: the file exists"* && $(<run.csv) == precious ]]
    bench 2 "${small[@]}" --force --launch 3 --json >result.json
    jq -e --argjson rows "$(grep -c '^pingpong' run.csv)" '.cells == 2 and .rows == $rows' result.json
    [[ $(column run.csv 3) == '1024|8' && $(column run.csv 5) == 3 ]]
    run -1 grep precious run.csv
}

@test "bad usage is refused once, with the cause" {
    refuses() {
        run -2 bench 2 "${@:2}"
        [[ $(grep -c "^linkfit-bench: .*$1" <<<"$output") == 1 ]]
    }
    refuses 'pingpong' --ops pingpnog -o run.csv
    refuses '--budget' --bugdet 1s -o run.csv
    refuses 'name the run file'
    refuses 'above --max-bytes' --min-bytes 2M --max-bytes 1M -o run.csv
    refuses 'cannot time write' --transport mpi --ops write -o run.csv
    run -2 "$BENCH" --transport mpi -o run.csv
    [[ $output == *"needs two ranks"* && ! -e run.csv ]]
}

@test "warnings are in the run's head, and a resumed run has each of them once" {
    local core small=(--transport mpi --ops pingpong --sizes '8,1K' --rounds 1 --resume -o run.csv)
    core=$(taskset -cp $$ | grep -oE '[0-9]+$')
    run -0 taskset -c "$core" mpirun -np 2 "$BENCH" "${small[@]}"
    [[ $output == *'holds nothing to resume'* ]]
    local crowded='2 ranks share 1 cores, so a group of more than 1 also times the scheduler'
    [[ $(sed '/^op,/q' run.csv | grep '^# warnings') == "# warnings: $crowded" ]]

    sed -i '$d; s/^# warnings: .*/# warnings: an earlier one/' run.csv
    for _ in 1 2; do
        taskset -c "$core" mpirun -np 2 "$BENCH" "${small[@]}"
        sed -i '$d' run.csv
    done
    [[ $(grep '^# warnings' run.csv | tail -n 1) == "# warnings: an earlier one | $crowded" ]]
    run -0 "$LINKFIT" fit run.csv -o profile.json
    [[ $output == *'an earlier one'* && $output == *"$crowded"* ]]
}

@test "options that can have no effect draw a warning, which is no part of the run" {
    (($(nproc) >= 2)) || skip "this machine has one core, which draws a warning of its own"
    run -0 bench 2 --transport mpi --roce-address eth0 --all-pairs --rounds 9 --max-bytes 4K -o run.csv
    [[ $output == *'--rounds has no effect beside --all-pairs'* ]]
    [[ $output == *'--roce-address has no effect without --transport verbs'* ]]
    run -1 grep '^# warnings' run.csv
}

@test "ranks whose settings differ are named" {
    run -2 mpirun -np 2 "$BENCH" --max-bytes 1M -o run.csv : -np 1 "$BENCH" --max-bytes 2M -o run.csv
    [[ $output == *"--max-bytes: 1048576 on ranks 0 1; 2097152 on rank 2"* && ! -e run.csv ]]
}

@test "a transport that no rank has is a skip, and leaves no file" {
    [[ ! -e /dev/davinci_manager ]] || skip "this machine has an NPU"
    run -77 bench 2 --transport hccl -o run.csv
    [[ $output == *"skipped: no rank has hccl"* && ! -e run.csv ]]
}

@test "a machine without RDMA is skipped, with no file" {
    ! compgen -G '/sys/class/infiniband/*' || skip "this machine has an RDMA device"
    run -77 bench 2 --transport verbs -o run.csv
    [[ $output == *'no RDMA device'* && ! -e run.csv ]]
}

@test "a rank table places the ranks, and must match the job" {
    cat >table.json <<'TABLE'
{"status": "completed", "version": "1.0", "server_count": "1", "server_list": [{"server_id": "a",
 "device": [{"device_id": "5", "rank_id": "0"}, {"device_id": "2", "rank_id": "1"}]}]}
TABLE
    bench 2 --transport mpi --rank-table table.json --dry-run --json >plan.json
    jq -e '[.placement[].position] == [5, 2] and [.tiers[].reachable] == [false, true, false]' plan.json
    run -2 bench 3 --transport mpi --rank-table table.json --dry-run
    [[ $output == *"the rank table has 2 ranks and the job has 3"* ]]
    run -2 bench 2 --transport mpi --rank-table table.json --force -o table.json
    [[ $output == *"would replace an input"* ]]
}

@test "a terminal behind mpirun gets a progress bar" {
    need_tool script
    run -0 env TERM=xterm script -qec \
        "mpirun -np 2 ${BENCH@Q} --transport mpi --ops pingpong --sizes 8 -o run.csv" /dev/null
    [[ $output == *"%  "[0-9]*" rows"* ]]
}

# bats test_tags=slow,alone
@test "two shaped hosts: placement follows the hosts, and the rate comes back within 5%" {
    # The shaper counts whole frames. It is a real clock on a shared machine, so one retry is fair.
    local payload_rate=$((1000000000 * (9000 - 52) / (9000 + 14) / 8)) attempt
    for attempt in 1 2; do
        run "$ROOT/tests/beds/two-nodes.sh" -r 1000 mpirun -np 4 --map-by node "$BENCH" \
            --transport mpi --ops pingpong,stream --max-bytes 8M --no-contention --budget 20s \
            -o "run$attempt.csv"
        need_bed
        ((status == 0))
        [[ $output == *"node1: MPI ranks 1 3 at 16 17"* ]]
        "$LINKFIT" fit "run$attempt.csv" --json -o profile.json >fit.json
        near "$(jq '.tiers[0].bandwidth_bytes_ps' fit.json)" $payload_rate 0.05 && return
    done
    false
}

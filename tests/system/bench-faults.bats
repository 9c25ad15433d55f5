# Nothing lost, nothing hung: real processes are interrupted, killed, stalled and starved.
load common

# The ranks get the time between SIGTERM and SIGKILL that a user's would.
unset OMPI_MCA_odls_base_sigkill_timeout

# Only its budget ends it.
SWEEP=(--transport mpi --ops 'pingpong,all_reduce' --max-bytes 64K --rounds 100000 --precision 0
    -o run.csv)

teardown() {
    if [[ ${launcher-} ]] && kill -0 "$launcher" 2>/dev/null; then
        kill "$launcher"
        wait "$launcher" || true
    fi
}

rows() {
    grep -cE '^(pingpong|all_reduce),' run.csv
}

# Returns once there are rows enough to fit.
start_sweep() {
    # A shell's background job would otherwise ignore SIGINT.
    env --default-signal=INT timeout -k 5 120 mpirun -np "$1" "$BENCH" "${SWEEP[@]}" --budget 1h \
        "${@:2}" >log 2>&1 3>&- &
    launcher=$!
    until [[ -s run.csv ]] && (($(rows) > 300)); do
        kill -0 "$launcher"
        sleep 0.05
    done
    mpirun=$(pgrep -P "$launcher")
}

process_of_rank() {
    local process
    for process in $(pgrep -P "$mpirun"); do
        if grep -qzx "OMPI_COMM_WORLD_RANK=$1" "/proc/$process/environ"; then echo "$process"; fi
    done
}

await_failure() {
    ended=0
    wait "$launcher" || ended=$?
    cat log
    ((ended != 0 && ended != 124))
}

# usage: assert_kept_and_resumable RANKS
assert_kept_and_resumable() {
    [[ $(grep '^# finished' run.csv) == '# finished: no' ]]
    run -0 "$LINKFIT" fit run.csv -o profile.json
    [[ $output == *warning*finish* ]]
    cp run.csv before.csv
    mpirun -np "$1" "$BENCH" "${SWEEP[@]}" --budget 3s --resume
    cmp -n "$(head -n -1 before.csv | wc -c)" before.csv run.csv
    [[ $(tail -n 1 run.csv) == '# finished: yes' ]]
    run -0 "$LINKFIT" fit run.csv -o profile.json
    [[ $output != *finish* ]]
}

# bats test_tags=alone
@test "Ctrl-C leaves a valid run, which --resume finishes" {
    start_sweep 2
    kill -INT "$mpirun"
    await_failure
    assert_kept_and_resumable 2
    cp run.csv done.csv
    run -0 mpirun -np 2 "$BENCH" "${SWEEP[@]}" --resume
    [[ $output == *"already finished"* ]]
    cmp run.csv done.csv
}

# bats test_tags=slow,alone
@test "a scheduler's SIGTERM to every rank says how to go on" {
    start_sweep 2
    kill -TERM "$(process_of_rank 0)" "$(process_of_rank 1)"
    await_failure
    ((ended == 3))
    grep -q 'run.csv keeps the rows so far; add --resume' log
    assert_kept_and_resumable 2
}

# bats test_tags=alone
@test "the writing rank is killed, and its last row is torn" {
    start_sweep 2
    kill -KILL "$(process_of_rank 0)"
    await_failure
    printf 'pingpong,0 1,4096,1.2' >>run.csv
    assert_kept_and_resumable 2
    run -1 grep -E '^pingpong,0 1,4096,1\.2($|#)' run.csv
}

# bats test_tags=slow,alone
@test "a killed peer ends the job; resuming with other settings is refused and changes nothing" {
    start_sweep 3
    kill -KILL "$(process_of_rank 2)"
    await_failure
    cp run.csv killed.csv
    run -2 mpirun -np 2 "$BENCH" "${SWEEP[@]}" --resume
    [[ $output == *"cannot resume: placement was '0-2' and is now '0 1'"* ]]
    cmp run.csv killed.csv
    assert_kept_and_resumable 3
}

# bats test_tags=slow,alone
@test "a stalled peer ends the job at the deadline, with rank, peer, operation and size" {
    start_sweep 2 --deadline 5s
    kill -STOP "$(process_of_rank 1)"
    await_failure
    ((ended == 3))
    # The peer may stop in a visit, or between two.
    local cell='in (pingpong|all_reduce) of [0-9.]+ .*B'
    grep -E "rank 0 on .* passed the deadline ($cell with rank 1|.* ranks 0 1 $cell|.* on rank 1,)" log
    assert_kept_and_resumable 2
}

# bats test_tags=slow,alone
@test "a stalled rank 0 ends the job too" {
    start_sweep 2 --deadline 5s
    kill -STOP "$(process_of_rank 0)"
    await_failure
    grep -E 'rank 1 on .* passed the deadline .* rank 0' log
}

@test "a run that another program has saved, or with a row off the grid, is not resumed" {
    local scan=(mpirun -np 2 "$BENCH" --transport mpi --all-pairs --max-bytes 4K -o run.csv)
    "${scan[@]}"
    grep -v '^# finished: yes' run.csv >unfinished.csv
    refuses_after() {
        sed "$1" unfinished.csv >run.csv
        cp run.csv edited.csv
        run -2 "${scan[@]}" --resume
        [[ $output == *$2* ]]
        cmp run.csv edited.csv
    }
    refuses_after '/^#/!s/,/;/g' 'another program has saved it'
    refuses_after 's/^stream,0 1,/stream,0 999,/' 'run.csv:[0-9]*999'
    refuses_after 's/^# measured_s: .*/# measured_s: nan/' "measured_s: 'nan'"
}

# bats test_tags=alone
@test "a second job cannot write into a running one's file" {
    start_sweep 2
    run -2 mpirun -np 2 "$BENCH" "${SWEEP[@]}" --force
    [[ $output == *"another linkfit-bench is writing this file"* ]]
    (($(rows) > 300))
}

# bats test_tags=slow,alone
@test "a full disk ends the job with whole rows" {
    mkdir small
    need_namespaces --mount mount -t tmpfs small small
    # shellcheck disable=SC2016  # for the inner shell
    run -3 unshare --mount --map-root-user bash -c '
        mount -t tmpfs -o size=48k small small && cd small || exit
        "$@"; status=$?; cp run.csv ..; exit $status' - \
        mpirun -np 2 "$BENCH" "${SWEEP[@]}" --budget 1h
    [[ $output == *"run.csv: cannot write: No space left on device"* ]]
    [[ -z $(tail -c 1 run.csv) ]]
    assert_kept_and_resumable 2
}

@test "a sweep too large for memory is trimmed or refused before it starts" {
    mpirun -np 2 "$BENCH" --transport mpi --max-bytes 1024G --dry-run --json >plan.json
    jq -e '([.plan[].bytes[]] | max <= 1073741824) and any(.warnings[]; test("trimmed from"))' plan.json
    run -2 mpirun -np 2 "$BENCH" --transport mpi --min-bytes 512G --max-bytes 1024G -o run.csv
    [[ $output == *"too little for messages of 512 GiB"* && ! -e run.csv ]]
}

# bats test_tags=alone
@test "under a limit on memory the sweep is trimmed to fit, and runs" {
    [[ ! ${SANITIZE-} ]] || skip "the address sanitizer needs terabytes of address space"
    run -0 mpirun -np 2 prlimit --as=$((1 << 30)) "$BENCH" --transport mpi --ops pingpong \
        --budget 1s -o run.csv
    [[ $output == *"trimmed from 512 MiB to"* && $(tail -n 1 run.csv) == '# finished: yes' ]]
    grep -q '^# warnings: .*trimmed from 512 MiB to' run.csv
}

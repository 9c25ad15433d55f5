# For the tests that run the bench on the doubles in tests/doubles.
# shellcheck disable=SC2034,SC2154  # the tests use these variables, and `run` sets others
load common

DOUBLES=$BUILD/tests/doubles
QUICK=(--ops 'pingpong,all_reduce' --sizes '64,4K' --mode graph --rounds 1 --no-contention -o run.csv)

setup() {
    enter_scratch
    use hccl
}

# usage: libraries FOLDER...
libraries() {
    local IFS=:
    local folders=("${@/#/$DOUBLES/}")
    export LD_LIBRARY_PATH="${folders[*]}"
}

use() {
    case $1 in
        hccl) libraries acl hccl aclnn ;;
        nccl) libraries cuda ;;
    esac
}

# usage: bench RANKS FLAG...
bench() {
    run timeout 300 mpirun -np "$1" "$BENCH" "${@:2}"
}

# usage: bench_on_two_servers RANKS-EACH FLAG...
bench_on_two_servers() {
    local forwarded=() name
    for name in PATH LD_LIBRARY_PATH "${!DOUBLE_@}" "${!HCCL_@}" "${!ASAN_@}" "${!LSAN_@}"; do
        forwarded+=(-x "$name")
    done
    run "$ROOT/tests/beds/two-nodes.sh" -s "$1" -- \
        mpirun "${forwarded[@]}" -np $((2 * $1)) "$BENCH" "${@:2}"
    need_bed
}

# usage: each_rank SHELL-WORDS      From here on, they come before each rank's `exec`.
each_rank() {
    printf '#!/bin/bash\n%s exec "%s" "$@"\n' "$1" "$BUILD/linkfit-bench" >rank
    chmod +x rank
    BENCH=$PWD/rank
}

# usage: ended STATUS [TEXT-IN-THE-OUTPUT...]
ended() {
    echo "$output"
    ((status == $1)) || return
    [[ $output != *'double: '* ]] || return
    local text
    for text in "${@:2}"; do
        [[ $output == *"$text"* ]] || { echo "missing: $text" && return 1; }
    done
}

# usage: planted ROW-PATTERN WANTED-SECONDS      Every row of run.csv that matches is within 2%.
planted() {
    local seconds times
    times=$(grep -E "$1" run.csv | cut -d, -f4 | sort -u)
    [[ $times ]] || { echo "no row matches $1" && return 1; }
    for seconds in $times; do
        near "$seconds" "$2" 0.02 || { echo "in $1" && return 1; }
    done
}

#!/bin/bash
# usage: run-tests.sh quick|slow|all TEST...      Run through `make test` and `make test-all`.
# Runs cmocka programs and bats files, JOBS at a time, and ends with one count of them all.
#
# A program in a folder named slow is slow. A bats test says what it is in a line above it,
# "# bats test_tags=slow,alone", or for a whole file in "# bats file_tags=...":
#   slow      left to `make test-all`
#   alone     depends on the real clock, or has ranks that spin on each other; nothing runs beside it
#   simgrid   spends its time in SimGrid, which is built without the sanitizers; left out under them
#
# With STRICT_SKIPS=1 a skip is a failure, unless its reason is one that no package can cure.
set -uo pipefail

# cmocka writes SKIP and no reason; the unit tests run no tool, and skip only without ../shared.
INCURABLE='^# SKIP|\.\./shared|sanitizer|not allowed here|this machine has'

speed=$1
shift
log=$(mktemp)
trap 'rm -f "$log"' EXIT
export XDG_DATA_HOME=/nonexistent G_SLICE=always-malloc CMOCKA_MESSAGE_OUTPUT=TAP

case $speed in
    quick) filter=',!slow' ;;
    slow) filter=',slow' ;;
    all) filter='' ;;
esac
[[ ! ${SANITIZE-} ]] || filter+=',!simgrid'

# usage: run_test TAG-FILTER TEST      Prints the results in one piece, once they are all in.
# shellcheck disable=SC2317  # xargs calls it
run_test() {
    local command=("$2") results status=0 TIMEFORMAT='# %1R s; CPU %1U s user, %1S s system'
    [[ $2 != *.bats ]] || command=(bats --tap --timing --print-output-on-failure --filter-tags "$1" "$2")
    results=$({ time "${command[@]}" </dev/null; } 2>&1) || status=$?
    [[ $status != 0 || $results != 1..0$'\n'* ]] || return 0
    if ((status != 0)) && ! grep -E '^not ok ' <<<"$results" | grep -qiv '# skip'; then
        results+=$'\n'"not ok - $2 ended with status $status"
    fi
    printf '# %s\n%s\n' "$2" "$results" | flock "$log" tee -a "$log"
}
export -f run_test
export log

# usage: run_tests JOBS TAG-FILTER TEST...
run_tests() {
    (($# == 2)) || printf '%s\0' "${@:3}" | xargs -0 -n 1 -P "$1" bash -c 'run_test "$@"' bash "$2"
}

programs=() files=() files_alone=()
for test; do
    case $speed:$test in
        *.bats)
            files+=("$test")
            if grep -q '^# bats .*alone' "$test"; then files_alone+=("$test"); fi
            ;;
        quick:*/slow/test_*) ;;
        slow:*/slow/test_* | quick:* | all:*) programs+=("$test") ;;
    esac
done

# The short programs go last, where they fill the gaps.
status=0
run_tests "${JOBS:-$(nproc)}" "!alone$filter" "${files[@]}" "${programs[@]}" || status=1
run_tests 1 "alone$filter" "${files_alone[@]}" || status=1

awk -v strict="${STRICT_SKIPS-}" -v incurable="$INCURABLE" '
    !/^(not )?ok / { next }
    match(tolower($0), /# skip/) {
        if (strict && substr($0, RSTART) !~ incurable) failures[++failed] = "must not skip: " $0
        else skipped++
        next
    }
    /^ok / { passed++ }
    /^not / { failures[++failed] = $0 }
    END {
        for (i = 1; i <= failed; i++) print "# FAILED: " failures[i]
        printf "%d passed, %d failed, %d skipped\n", passed, failed, skipped
        exit failed > 0 || passed == 0
    }' "$log" || status=1
exit "$status"

#!/bin/bash
# The verbs transport beside perftest, alternating, in one Soft-RoCE guest. The guest is emulated,
# so only the ratios mean anything, and they are reported, not judged.
set -euo pipefail

self=$(realpath "${BASH_SOURCE[0]}")
root=${self%/*/*/*}
build=${BUILD:-$root/build}
rounds=${ROUNDS:-5}
small=8 large=65536

# linkfit's operation and method, the size, and perftest's program for the same thing.
comparisons() {
    cat <<END
pingpong isolated $small ib_send_lat
write_notify isolated $small ib_write_lat
read isolated $small ib_read_lat
stream back_to_back $large ib_send_bw
write back_to_back $large ib_write_bw
read back_to_back $large ib_read_bw
END
}

median() {
    sort -g | awk '{ v[NR] = $1 } END { if (!NR) exit 1; print (v[int((NR + 1) / 2)] + v[int(NR / 2) + 1]) / 2 }'
}

# usage: perftest_seconds PROGRAM BYTES      The time of one operation.
perftest_seconds() {
    local flags=(--gid-index 1 --size "$2" --iters 1000 --CPU-freq) tries=0
    "$1" --ib-dev rxe1 "${flags[@]}" >server.log 2>&1 &
    until ss --listening --tcp --numeric | grep -q ':18515 ' || ((++tries > 300)); do sleep 0.1; done
    "$1" --ib-dev rxe0 "${flags[@]}" localhost >client.log 2>&1 || cat server.log client.log >&2
    wait $!
    # The fifth column is the median in microseconds, or millions of messages a second.
    awk -v bytes="$2" -v program="$1" \
        '$1 == bytes { print program ~ /_lat$/ ? $5 * 1e-6 : 1e-6 / $5 }' client.log | grep .
}

# usage: linkfit_seconds OP METHOD BYTES
linkfit_seconds() {
    awk -F, -v op="$1" -v method="$2" -v bytes="$3" \
        '$1 == op && $3 == bytes && $7 == method { print $4 }' run.csv | median
}

in_guest() {
    local op method bytes program ours theirs
    for ((round = 0; round < rounds; round++)); do
        mpirun -np 2 "$build/linkfit-bench" --transport verbs --grid 2 --sizes "$small,$large" \
            --completion wait_each,wait_last --budget 8s --deadline 200s --force -o run.csv \
            >bench.log 2>&1 || { cat bench.log >&2; return 1; }
        while read -r op method bytes program; do
            ours=$(linkfit_seconds "$op" "$method" "$bytes")
            theirs=$(perftest_seconds "$program" "$bytes" </dev/null)
            echo "$program $ours $theirs"
        done <<<"$(comparisons)"
    done >seconds
}

# usage: report OP METHOD BYTES PROGRAM
report() {
    local ours theirs ratios
    ours=$(awk -v program="$4" '$1 == program { print $2 }' seconds | median)
    theirs=$(awk -v program="$4" '$1 == program { print $3 }' seconds | median)
    ratios=$(awk -v program="$4" '$1 == program { print $2 / $3 }' seconds | sort -g)
    awk -v op="$1" -v bytes="$3" -v program="$4" -v ours="$ours" -v theirs="$theirs" \
        -v ratio="$(median <<<"$ratios")" -v low="${ratios%%$'\n'*}" -v high="${ratios##*$'\n'}" '
        function shown(seconds) {
            if (program ~ /_lat$/) return sprintf("%.1f us", seconds * 1e6)
            return sprintf("%.1f MB/s", bytes / seconds / 1e6)
        }
        BEGIN {
            printf "%-13s %6d %12s  %-13s %12s  %.2f (%.2f to %.2f)\n", op, bytes, shown(ours),
                program, shown(theirs), ratio, low, high
        }'
}

if [[ ${1-} == --in-guest ]]; then
    in_guest
    exit
fi

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
status=0
"$root/tests/beds/softroce-vm.sh" -t 3000 -e BUILD="$build" -e ROUNDS="$rounds" \
    "$self" --in-guest || status=$?
if ((status == 77)); then
    echo "skipped: this machine cannot run the Soft-RoCE guest"
    exit 0
fi
((status == 0)) || exit "$status"

echo "Medians of $rounds alternating rounds on emulated Soft-RoCE; the ratio is linkfit's time over perftest's."
printf '%-13s %6s %12s  %-13s %12s  %s\n' operation bytes linkfit peer perftest 'ratio (range)'
while read -r op method bytes program; do
    report "$op" "$method" "$bytes" "$program"
done <<<"$(comparisons)"

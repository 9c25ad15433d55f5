#!/bin/bash
# `linkfit fit` on a million samples beside `sort` on the same file, and on a tenth of them.
# Exits 1 above 3 times sort's time, 256 MiB, or 12 times the time of the tenth.
set -euo pipefail
linkfit=${BUILD:-$(dirname "$0")/../../build}/linkfit
rounds=${ROUNDS:-5}
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# usage: make_run ROWS SIZES; five launches of 27 curves, at SIZES sizes from 8 B to 256 MiB.
make_run() {
    awk -v rows="$1" -v sizes="$2" 'BEGIN {
        split("0 1,0 2,0 16", pairs, ","); split("0 1,0-3,0-7,0-15,0 16,0-31", groups, ",")
        split("all_reduce,all_gather,reduce_scatter,all_to_all", ops, ",")
        srand(1); print "op,group,bytes,seconds,launch"
        for (row = 0; row < rows; row++) {
            curve = int(27 * rand()); bytes = int(2 ^ (3 + 25 * int(sizes * rand()) / (sizes - 1)))
            kind = curve < 24 ? ops[curve % 4 + 1] "," groups[int(curve / 4) + 1] : "pingpong," pairs[curve - 23]
            noise = (0.95 + 0.1 * rand()) * (rand() < 0.02 ? 5 : 1)
            printf "%s,%d,%.6e,%d\n", kind, bytes, noise * (1e-5 + bytes / 2e10), 5 * row / rows
        }
    }'
}

# usage: timed COMMAND...; prints its seconds and its peak KiB.
timed() {
    local start=$EPOCHREALTIME
    env time -f %M -o "$scratch/memory" "$@" >/dev/null 2>"$scratch/errors" ||
        { cat "$scratch/errors" >&2; return 1; }
    echo "$start $EPOCHREALTIME $(<"$scratch/memory")" | awk '{ print $2 - $1, $3 }'
}

# usage: judge LABEL LIMIT EXPRESSION; over the rounds' fit, sort and tenth, each as time and memory.
judge() {
    awk "{ print $3 }" "$scratch/rounds" | sort -g | awk -v label="$1" -v limit="$2" '
        { value[NR] = $1 }
        END {
            median = value[int((NR + 1) / 2)]
            printf "  %-26s %7.2f (%.2f to %.2f), at most %g\n", label, median, value[1], value[NR], limit
            exit median > limit
        }'
}

export LC_ALL=C
status=0
for sizes in 51 1000000; do
    make_run 1000000 $sizes >"$scratch/million.csv"
    make_run 100000 $sizes >"$scratch/tenth.csv"
    for ((round = 0; round < rounds; round++)); do
        fit=$(timed "$linkfit" fit "$scratch/million.csv" -o "$scratch/profile.json")
        peer=$(timed sort "$scratch/million.csv" -o "$scratch/sorted.csv")
        tenth=$(timed "$linkfit" fit "$scratch/tenth.csv" -o "$scratch/profile.json")
        echo "$fit $peer $tenth"
    done >"$scratch/rounds"
    echo "A million samples drawn from $sizes sizes; median of $rounds rounds (range)"
    # shellcheck disable=SC2016  # the expressions are awk's
    {
        judge "time over sort's" 3 '$1 / $3' || status=1
        judge "peak memory in MiB" 256 '$2 / 1024' || status=1
        judge "time over a tenth's" 12 '$1 / $5' || status=1
    }
done
exit "$status"

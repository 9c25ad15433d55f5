#!/bin/bash
# The time and memory to read a run of a million rows, beside awk adding up one column of it.
set -euo pipefail

linkfit=${BUILD:-$(dirname "$0")/../../build}/linkfit
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

awk 'BEGIN {
    print "op,group,bytes,seconds,launch,transport,method,algorithm,round,iterations"
    for (i = 0; i < 1e6; i++) {
        printf "all_reduce,0-%d,%d,%.17g,%d,hccl,isolated,,%d,1\n",
            2 ^ (1 + i % 5) - 1, 8 * 2 ^ (i % 27), 1e-5 * (1 + rand()), i / 2e5, i / 135
    }
    print "all_reduce,0-1,8,0"
}' >"$scratch/run.csv"

# usage: cpu_seconds_and_kib COMMAND...
cpu_seconds_and_kib() {
    env time -o "$scratch/time" -f '%U %S %M' "$@" >"$scratch/output" 2>&1 || true
    tail -n 1 "$scratch/time" | awk '{ print $1 + $2, $3 }'
}

# The last row is refused, so linkfit reads the whole file and does nothing else.
for _ in 1 2 3 4 5; do
    ours=$(cpu_seconds_and_kib "$linkfit" import "$scratch/run.csv" -o "$scratch/unwritten.csv")
    grep -q ':1000002: seconds' "$scratch/output"
    # shellcheck disable=SC2016  # awk's own $4
    echo "$ours $(cpu_seconds_and_kib awk -F, '{ sum += $4 } END { print sum }' "$scratch/run.csv")"
done | awk '{ printf "linkfit %.2f s in %d MiB, awk %.2f s: %.1f times\n", $1, $2 / 1024, $3, $1 / $3 }' |
    sort -n -k2

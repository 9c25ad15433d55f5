#!/bin/bash
# The time and memory to read a run of a million rows, beside awk adding up one column of it. Then
# a trace, a history and a profiler's file, each at a usual size and at ten times that.
# shellcheck disable=SC2016,SC2317  # awk's own $; the writers are called by name
set -euo pipefail
export LC_ALL=C

linkfit=$(realpath "${BUILD:-$(dirname "$0")/../../build}/linkfit")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
status=0

# usage: measure STATUS COMMAND...     The least CPU seconds of three runs, and the peak KiB.
measure() {
    local wanted=$1 got TIMEFORMAT='%3U %3S'
    shift
    for _ in 1 2 3; do
        got=0
        { time env time -o peak -f %M "$@" >output 2>&1; } 2>cpu || got=$?
        ((got == wanted)) || { cat output >&2 && return 1; }
        echo "$(<cpu) $(tail -n 1 peak)"
    done | awk '{ print $1 + $2, $3 }' | sort -g | sed -n 1p
}

# The last row is refused, so linkfit reads the whole file and does nothing else.
awk 'BEGIN {
    print "op,group,bytes,seconds,launch,transport,method,algorithm,round,iterations"
    for (i = 0; i < 1e6; i++) {
        printf "all_reduce,0-%d,%d,%.17g,%d,hccl,isolated,,%d,1\n",
            2 ^ (1 + i % 5) - 1, 8 * 2 ^ (i % 27), 1e-5 * (1 + rand()), i / 2e5, i / 135
    }
    print "all_reduce,0-1,8,0"
}' >run.csv
ours=$(measure 2 "$linkfit" import run.csv -o unwritten.csv)
grep -q ':1000002: seconds' output
peer=$(measure 0 awk -F, '{ sum += $4 } END { print sum }' run.csv)
awk '{ printf "a run of a million rows: %.2f s in %d MiB; awk %.2f s; %.1f times\n",
    $1, $2 / 1024, $3, $1 / $3 }' <<<"$ours $peer"

write_trace() {
    awk -v count="$1" 'BEGIN {
        for (i = 0; i < count; i++) {
            printf "{\"timestamp\": %d, \"input_length\": %d, \"output_length\": %d, ",
                i * 500, 1100 + 400 * rand(), 20 + 100 * rand()
            printf "\"hash_ids\": [%d, %d, %d]}\n", i % 7, 10 + 2 * i, 11 + 2 * i
        }
    }' >input
}

# Five launches a night, 1% apart, with 3% of noise within each.
write_history() {
    mkdir input
    seq "$1" | sed 's/.*/2020-01-01 + & days/' | date -u -f - +%F | awk '{
        file = "input/" $1 ".csv"
        print "op,group,bytes,seconds,launch" >file
        for (launch = 0; launch < 5; launch++) {
            level = 1 + 0.01 * (rand() + rand() + rand() - 1.5) * 2
            for (i = 0; i < 72; i++) {
                bytes = 16 * 4 ^ (i % 12)
                printf "pingpong,0 16,%d,%.6g,%d\n", bytes,
                    (1e-5 + bytes / 2e10) * level * (0.95 + 0.1 * rand()), launch >file
            }
        }
        close(file)
    }'
}

write_profile() {
    awk -v count="$1" 'BEGIN {
        print "Type,Accelerator Core,Duration(us),Wait Time(us),Input Shapes,Input Data Types," \
            "Output Shapes,Output Data Types"
        for (i = 0; i < count; i += 2) {
            m = 1 + i / 2 % 4096
            printf "MatMulV2,AI_CORE,%.3f,1,\"%d,5120;4096,5120\",DT_BF16;DT_BF16,\"%d,4096\",DT_BF16\n",
                40 + m / 8, m, m
            printf "Slice,AI_VECTOR_CORE,2.1,0,\"%d,24\",DT_BF16,\"%d,12\",DT_BF16\n", m, m
        }
    }' >input
}

# usage: grow WRITER COUNT UNIT ARGUMENT...     Timings scatter, so twelve times counts as ten.
grow() {
    local count results=()
    for count in "$2" $((10 * $2)); do
        rm -rf input
        "$1" "$count"
        results+=("$(measure 0 "$linkfit" "${@:4}")")
    done
    awk -v what="$2 $3" '{
        printf "%s: %.3f s in %d MiB; ten times that takes %.1f times the time and %.1f times",
            what, $1, $2 / 1024, $3 / $1, $4 / $2
        missed = $3 > 12 * $1 || $4 > 10 * $2
        print " the memory" (missed ? ": MISSED" : "")
        exit missed
    }' <<<"${results[*]}" || status=1
}

grow write_trace 20000 "requests of a trace" serving Qwen3-32B --tp-size 4 --trace input
grow write_history 90 "nights of a history" history input
grow write_profile 50000 "kernels of a profile" import input -o kernels.csv --force
exit "$status"

#!/bin/bash
# The fabric model against SimGrid, which runs every message, from 2 to 48 nodes.
# NODES="2 3" narrows the range. Exits 1 if all-reduce is more than 3% off, or anything else 5%.
set -euo pipefail
root=$(realpath "${BASH_SOURCE[0]%/*}/../..")
read -ra node_counts <<<"${NODES:-2 3 4 5 7 8 12 16 24 48}"
build=${BUILD:-$root/build}
tmp=$(mktemp -d)
trap 'rm -rf "$tmp"' EXIT
rows=$tmp/rows
status=0

# usage: compare SECTION LIMIT SMPI-COMPARE-ARGS...
compare() {
    "$root/tests/beds/smpi-compare.sh" -e "$2" "${@:3}" | sed "s/^/$1 /" | tee -a "$rows" |
        cut -d ' ' -f 2- || status=1
}

# A ring costs SimGrid the square of its ranks, so large fabrics get only the size at which
# latency and bandwidth both count.
slice_sizes() {
    if (($1 <= 8)); then echo 4 4096 262144; else echo 65536; fi
}

# usage: cases NODES OP...
cases() {
    local nodes=$1 op slice algorithm algorithms
    for op in "${@:2}"; do
        algorithms=(ring doubling hierarchical)
        [[ $op != all_to_all ]] || algorithms=(ring)
        for slice in $(slice_sizes "$nodes"); do
            [[ $op == all_gather ]] || slice=$((slice * nodes * 16))
            for algorithm in "${algorithms[@]}"; do echo "$op:$algorithm:$slice"; done
        done
    done
}

for nodes in "${node_counts[@]}"; do
    grid=${nodes}x8x2
    mapfile -t all_reduce < <(cases "$nodes" all_reduce)
    mapfile -t others < <(cases "$nodes" all_gather reduce_scatter all_to_all)
    for ratio in 1 2 4; do
        compare all-reduce 3 -u $ratio "$grid" "${all_reduce[@]}"
    done
    for ratio in 1 4; do
        compare other-collectives 5 -u $ratio "$grid" "${others[@]}"
    done
    for rails in spine:4:2 forward; do
        compare rails 5 -R $rails "$grid" "${all_reduce[@]}" "${others[-1]}"
    done
done

mapfile -t everything < <(cases 4 all_reduce all_gather reduce_scatter all_to_all)
compare rails 5 -R spine:1:2 4x8x2 "${everything[@]}"
compare rails 5 -R spine:4:2 6x8x2 "${everything[@]}"
compare pods 5 -u 2 2x2x8x2 "${everything[@]}"
compare pods 5 -R spine:4:2 2x4x8x2 "${everything[@]}"
compare sub-groups 5 -u 4 -G 0-63:2/1-63:2 4x8x2 "${everything[@]}"
compare sub-groups 5 -u 4 -G "$(seq -f '%g-63:16' -s / 0 15)" 4x8x2 "${everything[@]}"
compare sub-groups 5 -R spine:4:2 -G 0-31/32-63 4x8x2 "${everything[@]}"
for group in 0-23 0-39 0-63:3 5-50; do
    compare uneven-groups 5 -u 4 -G $group 4x8x2 "${everything[@]}"
done
compare straddling 5 -u 4 -G 0-23/24-47 3x8x2 "${everything[@]}"
compare straddling 6 -u 4 -G 0-19/20-39/40-59/60-79 5x8x2 "${everything[@]}"
compare odd-nodes 5 -u 4 3x3x2 "${everything[@]}"

# usage: calibrate RATIO BENCH-OPTIONS...
calibrate() {
    "$root/tests/beds/smpi-fabric.sh" -t 900 -u "$(jq -n "392 / $1")" "$build/linkfit-bench-smpi" \
        --transport mpi --max-bytes 8M "${@:2}" --force -o "$tmp/run.csv" >/dev/null 2>&1
    "$build/linkfit" fit "$tmp/run.csv" -o "$tmp/two.json" >/dev/null 2>&1
    echo "planted $1:1, fitted $(jq '.tiers[0].oversubscription' "$tmp/two.json"):1"
    "$build/linkfit" profile derive "$tmp/two.json" --name EIGHT --grid 8x8x2 -o "$tmp/eight.json" >/dev/null
    compare two-to-eight 5 -u "$1" -p "$tmp/eight.json" 8x8x2 "${everything[@]}"
}
for ratio in 1 4; do
    calibrate $ratio
    calibrate $ratio --algorithm ring,doubling,hierarchical
done

awk '{
    cases[$1]++
    if ($NF < least[$1]) least[$1] = $NF
    if ($NF > most[$1]) most[$1] = $NF
} END {
    for (section in cases)
        printf "%-18s %4d cases, error %+.2f%% to %+.2f%%\n", section, cases[section], least[section], most[section]
}' "$rows" | sort
exit $status

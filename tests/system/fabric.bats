#!/usr/bin/env bats
# The fabric model against SimGrid. tests/perf/fabric.sh covers the whole range.
load common

ALL_REDUCE=(all_reduce:{ring,doubling,hierarchical}:{1K,1M})
OTHERS=(reduce_scatter:{ring,doubling,hierarchical}:4M all_gather:{ring,doubling,hierarchical}:16K
    all_to_all:ring:{1K,4M})

compare() {
    run "$ROOT/tests/beds/smpi-compare.sh" "$@"
    need_bed
    echo "$output"
    ((status == 0))
}

# usage: bench FABRIC-OPTIONS... -- BENCH-OPTIONS...
bench() {
    local fabric=()
    while [[ $1 != -- ]]; do
        fabric+=("$1")
        shift
    done
    run "$ROOT/tests/beds/smpi-fabric.sh" "${fabric[@]}" "$BENCH_SMPI" --transport mpi \
        --max-bytes 2M "${@:2}" -o run.csv
    need_bed
    echo "$output"
    ((status == 0))
}

@test "all-reduce is within 3% of SimGrid, with and without an uplink" {
    compare -e 3 2x8x2 "${ALL_REDUCE[@]}"
    compare -e 3 -u 4 3x8x2 "${ALL_REDUCE[@]}"
    compare -e 3 -u 2 5x8x2 "${ALL_REDUCE[@]}"
}

@test "the other collectives are within 5%" {
    compare -e 5 2x8x2 "${OTHERS[@]}"
    compare -e 5 -u 4 3x8x2 "${OTHERS[@]}"
}

# bats test_tags=slow,simgrid
@test "rails and pods are within 5%" {
    compare -e 5 -R spine:4:2 3x8x2 "${ALL_REDUCE[@]}" "${OTHERS[@]}"
    compare -e 5 -R forward 2x8x2 "${ALL_REDUCE[@]}" "${OTHERS[@]}"
    compare -e 5 -u 2 2x2x4x2 "${ALL_REDUCE[@]}" "${OTHERS[@]}"
}

# bats test_tags=slow,simgrid
@test "strided groups that share an uplink are within 5%" {
    compare -e 5 -u 4 -G 0-47:4/1-47:4/2-47:4/3-47:4 3x8x2 "${ALL_REDUCE[@]}" "${OTHERS[@]}"
}

# bats test_tags=slow,simgrid
@test "so are groups that do not line up with their servers" {
    compare -e 5 -u 4 -G 5-50 4x8x2 "${ALL_REDUCE[@]}" "${OTHERS[@]}"
    compare -e 5 -u 4 3x3x2 "${ALL_REDUCE[@]}" "${OTHERS[@]}"
}

@test "concurrent groups that straddle a server are within 5%" {
    compare -e 5 -u 4 -G 0-23/24-47 3x8x2 all_reduce:{doubling,hierarchical}:960K all_to_all:ring:960K
}

@test "the comparison fails for a profile of another fabric" {
    "$LINKFIT" profile derive ATLAS_800_A3_560T_128G_DIE_ROCE --name OPEN -o open.json \
        --set comm_static_cost_s=0 --set=tiers.{0,1,2}.comm_efficiency=1
    compare -p open.json 2x8x2 all_reduce:doubling:1M
    run -1 "$ROOT/tests/beds/smpi-compare.sh" -p open.json -u 4 2x8x2 all_reduce:doubling:1M
}

# bats test_tags=slow,simgrid
@test "a calibration on 2 nodes finds a 4:1 uplink, and predicts each algorithm on 8" {
    bench -u 98 --
    "$LINKFIT" fit run.csv -o two.json
    near "$(jq .tiers[0].oversubscription two.json)" 4 0.05
    "$LINKFIT" profile derive two.json --name EIGHT --grid 8x8x2 -o derived.json
    "$LINKFIT" fit run.csv --grid 8x8x2 -o fitted.json
    compare -e 5 -u 4 -p derived.json 8x8x2 "${ALL_REDUCE[@]}"
    compare -e 5 -u 4 -p fitted.json 8x8x2 "${ALL_REDUCE[@]}"

    "$LINKFIT" profile derive two.json --name OPEN --grid 4x8x2 -o open.json \
        --set tiers.0.oversubscription=1
    compare -e 5 -p open.json 4x8x2 "${ALL_REDUCE[@]}"
}

# bats test_tags=slow,simgrid
@test "so does one that ran the algorithms, and it says that it saw no uplink" {
    bench -- --ops pingpong,stream,all_reduce --algorithm ring,doubling,hierarchical
    "$LINKFIT" fit run.csv -o two.json --verbose >fit.txt
    grep "cannot reveal the oversubscription" fit.txt
    "$LINKFIT" profile derive two.json --name EIGHT --grid 8x8x2 -o eight.json
    compare -e 5 -p eight.json 8x8x2 "${ALL_REDUCE[@]}"
    "$LINKFIT" predict --device eight.json --op all_reduce --group 0-127 --bytes 1M \
        --algorithm ring --json | jq -e '.source == "extrapolated"'
}

# bats test_tags=slow,simgrid
@test "a planted spine comes back as rails" {
    bench -R spine:4:2 -- --ops pingpong,stream
    "$LINKFIT" fit run.csv -o rails.json
    jq -e '.tiers[0] | .rails == "spine" and .oversubscription == 1' rails.json
    near "$(jq .tiers[0].cross_rail_oversubscription rails.json)" 4 0.05
    near "$(jq .tiers[0].cross_rail_latency_s rails.json)" 2e-6 0.05
}

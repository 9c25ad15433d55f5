# The same bench on the simulated fabric, where every time is known.
load common

# usage: simulate BED-OPTION... -- BENCH-OPTION...
simulate() {
    local bed=()
    while [[ $1 != -- ]]; do
        bed+=("$1")
        shift
    done
    run "$ROOT/tests/beds/smpi-fabric.sh" "${bed[@]}" "$BENCH_SMPI" --transport mpi "${@:2}"
    need_bed
    ((status == 0))
}

planned_cells() {
    sed -n 's/^Plan: \([0-9]*\) cells.*/\1/p' <<<"$output"
}

# bats test_tags=slow,simgrid
@test "the rehearsal brings back the planted values of all three tiers" {
    run "$ROOT/tests/beds/rehearse.sh" rehearsal
    need_bed
    ((status == 0))
    [[ -s rehearsal/report/index.html ]]
    jq -e '.stand_in and (.measured_on | test("SimGrid"))' rehearsal/profile.json
}

# bats test_tags=slow,simgrid
@test "and other planted values" {
    run "$ROOT/tests/beds/rehearse.sh" -r 3.1:21 -i 450:2.5 -s 61:0.9 -m 2M \
        -o pingpong,stream,all_reduce rehearsal
    need_bed
    ((status == 0))
}

@test "a ping-pong takes latency + bytes / bandwidth, and the ring its closed form" {
    simulate -- --ops pingpong,all_reduce --algorithm ring --sizes 1M --max-bytes 4M --rounds 1 \
        --no-contention -o run.csv
    near "$(awk -F, '/^pingpong,0 16,/ {print $4}' run.csv)" 48.29902e-6 1e-4
    near "$(awk -F, '/^all_reduce,0-31,/ {print $4}' run.csv)" 423.92e-6 1e-3
}

@test "a run repeats with its seed, and another launch has the same cells in another order" {
    local small=(-g 2x2x2 -- --max-bytes 4K --ops 'pingpong,all_gather')
    simulate "${small[@]}" -o a.csv
    simulate "${small[@]}" -o b.csv
    simulate "${small[@]}" --launch 1 -o c.csv
    cmp <(grep -v '^#' a.csv) <(grep -v '^#' b.csv)
    for run in a c; do grep -v '^#' $run.csv | cut -d, -f1-3 >$run.cells; done
    run -1 cmp a.cells c.cells
    cmp <(sort a.cells) <(sort c.cells)
}

@test "a resumed run has every visit exactly once" {
    for plan in --no-contention --all-pairs; do
        simulate -g 2x2x2 -- $plan --max-bytes 4K --force -o whole.csv
        # Up to where one visit ends and the next begins.
        awk -F, '!/^#/ && NR > 200 && $1 $3 $9 != last {exit} {print; last = $1 $3 $9}' whole.csv >run.csv
        simulate -g 2x2x2 -- $plan --max-bytes 4K --resume -o run.csv
        cmp <(grep -v '^#' whole.csv | cut -d, -f1-3,5- | sort) \
            <(grep -v '^#' run.csv | cut -d, -f1-3,5- | sort)
    done
}

@test "all pairs are scanned in both directions, disjoint within a round, and suspects retested" {
    simulate -n 7 -g 2x2x2 -d roce:5:0.5 -- --all-pairs --max-bytes 256K -o run.csv
    awk -F, '$1 == "stream" && $12 == "scan" {print $9, $2}' run.csv | sort -u >steps
    (($(wc -l <steps) == 7 * 6 && $(cut -d' ' -f1 steps | sort -u | wc -l) == 2 * 7))
    [[ -z $(awk '{print $1, $2; print $1, $3}' steps | sort | uniq -d) ]]
    grep -qE '^stream,[0-3] 17,.*,1,retest' run.csv
}

@test "streams at once share a planted uplink, and so do collectives under load" {
    simulate -u 98 -- --ops stream,all_gather --max-bytes 2M --rounds 1 --max-group 32 -o run.csv
    time_of() {
        awk -F, -v op="$1" -v bytes="$2" -v concurrent="$3" \
            '$1 == op && $2 == "0 16" && $3 == bytes && $11 == concurrent {print $4; exit}' run.csv
    }
    near "$(time_of stream 2097152 1)" 85.6e-6 0.03
    near "$(time_of stream 2097152 16)" 342.4e-6 0.01
    near "$(time_of all_gather 524288 16)" 91.1e-6 0.01
}

# bats test_tags=slow,simgrid
@test "the plan for 768 ranks has at most three times the cells of 32" {
    simulate -- --dry-run --max-bytes 1M --max-group 768
    local few
    few=$(planned_cells)
    simulate -g 48x8x2 -- --dry-run --max-bytes 1M --max-group 768 --grid 48x8x2
    [[ $output == *"group 0-767"* ]]
    (($(planned_cells) <= 3 * few))
}

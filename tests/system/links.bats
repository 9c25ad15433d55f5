#!/usr/bin/env bats

load common

# usage: scan [OPTION-OF-THE-FABRIC...]
scan() {
    run "$ROOT/tests/beds/smpi-fabric.sh" "$@" "$BENCH_SMPI" --transport mpi --all-pairs \
        --max-bytes 256K --force -o scan.csv
    need_bed
    [ "$status" -eq 0 ]
}

# usage: suspects [ARGUMENT...]
suspects() {
    "$LINKFIT" links "$@" --json | jq -c '[.suspects[] | [.kind, .ranks]]'
}

# One ping-pong for each link of 32 ranks; those of rank $1 take twice as long.
typed_scan() {
    awk -v slow="$1" 'BEGIN {
        print "op,group,bytes,seconds"
        for (a = 0; a < 32; a++) for (b = a + 1; b < 32; b++)
            printf "pingpong,%d %d,1048576,%g\n", a, b,
                (a < 16 && b >= 16 ? 48e-6 : 6e-6) * (a == slow || b == slow ? 2 : 1) * (1 + a * b % 7 / 700)
    }'
}

@test "a healthy simulated fabric has no suspect" {
    scan
    run -0 "$LINKFIT" links scan.csv
    [[ $output == "Verdict: no suspect."*stand-in* ]]
}

# bats test_tags=slow,simgrid
@test "one port at 80% is named on each tier, and nothing else is" {
    scan -d roce:17:0.8
    [ "$(suspects scan.csv)" = '[["rank",[17]]]' ]
    run -1 "$LINKFIT" links scan.csv
    [[ $output == *"rank 17, on node1 (NPU 0, die 1), roce port"* ]]
    scan -d intra:5:0.8
    [ "$(suspects scan.csv)" = '[["rank",[5]]]' ]
    scan -d sio:30:0.8
    [ "$(suspects scan.csv)" = '[["link",[30,31]]]' ]
    "$LINKFIT" links scan.csv --json | jq -e '.suspects[0].step | .lost_s > 0 and .lost_s < .healthy_s / 4'
}

@test "a shared uplink is told from a slow port behind it, and is no fault where it is stated" {
    scan -u 98 -d roce:17:0.8
    [ "$(suspects scan.csv)" = "[[\"uplink\",[$(seq -s, 0 31)]],[\"rank\",[17]]]" ]
    "$LINKFIT" profile derive ATLAS_800_A3_560T_128G_DIE_ROCE --name TAPERED \
        --set tiers.0.oversubscription=4 -o tapered.json
    [ "$(suspects scan.csv --device tapered.json)" = '[["rank",[17]]]' ]
}

@test "a typed run of four columns is judged, on any grid" {
    typed_scan 9 >typed.csv
    [ "$(suspects typed.csv)" = '[["rank",[9]]]' ]
    [ "$(suspects typed.csv --grid 2x16)" = '[["rank",[9]]]' ]
    run -2 "$LINKFIT" links typed.csv --grid 2x8
    [[ $output == *typed.csv:* ]]
    typed_scan none >typed.csv
    run -0 "$LINKFIT" links typed.csv
}

@test "pairs that could not reach each other pass only as even wiring" {
    { echo '# unreachable: 3 20'; typed_scan none | grep -v ',3 20,'; } >typed.csv
    run -4 "$LINKFIT" links typed.csv
    [[ $output == *"could not reach each other at all: 3 20"* ]]

    echo '# unreachable: 0 17; 0 18' >cabled.csv
    typed_scan none | awk -F'[, ]' 'NR == 1 || $2 >= 16 || $3 < 16 || $3 == $2 + 16' >>cabled.csv
    run -0 "$LINKFIT" links cabled.csv
}

@test "a pair that was also timed under load is not slow for it" {
    typed_scan none | sed '1s/$/,concurrent/; 2,$s/$/,1/' >typed.csv
    printf 'pingpong,0 16,1048576,%s,16\n' 190e-6 191e-6 192e-6 >>typed.csv
    run -0 "$LINKFIT" links typed.csv
}

@test "a suspect comes with its port's error counters" {
    { printf '# port_errors.%s\n' '9.symbol_error: 41' '3.link_downed: 1'; typed_scan 9; } >typed.csv
    run -1 --separate-stderr "$LINKFIT" links typed.csv --json
    jq -e '.suspects[0].port_errors == [{rank: 9, counter: "symbol_error", rise: 41}]' <<<"$output"
    jq -e '.port_errors | length == 2' <<<"$output"
}

@test "too few pairs are inconclusive, and none are bad input" {
    printf 'op,group,bytes,seconds\npingpong,0 16,8,5e-6\n' >one.csv
    run -4 "$LINKFIT" links one.csv
    [[ $output == *"too few pairs"* ]]
    printf 'op,group,bytes,seconds\nall_reduce,0-15,8,5e-6\n' >none.csv
    run -2 "$LINKFIT" links none.csv
    [[ $output == *none.csv*--all-pairs* ]]
}

@test "a sweep's few pairs clear nothing, and nor does a scan that misses a port" {
    run -4 "$LINKFIT" links "$ROOT/examples/run.csv"
    [[ $output == *"of the job's 992 directed pairs, too few to clear the rest"* ]]
    typed_scan none | grep -Ev ',9 (1[6-9]|[23][0-9]),' >typed.csv
    run -4 "$LINKFIT" links typed.csv
}

@test "a suspect's port has the name that the run gives it" {
    { echo '# hosts: a b'; echo "# ports: $(seq -s, -f 'mlx5_%g:1' 0 31)"; typed_scan none |
        awk -F'[, ]' 'NR > 1 && $2 < 16 && $3 == 20 { sub(/[^,]*$/, $5 * 2) } 1'; } >typed.csv
    run -1 "$LINKFIT" links typed.csv
    [[ $output == *"rank 20, on b (NPU 2, die 0), roce port (mlx5_20:1)"* ]]
}

# One log of nccl-tests for each pair of five hosts. The pairs that match $1 take twice as long.
pair_logs() {
    for a in 1 2 3 4; do for ((b = a + 1; b <= 5; b++)); do
        awk -v a=$a -v b=$b -v slow="$1" -v each="$2" 'BEGIN {
            print "# Collective test starting: all_reduce_perf\n# nThread 1 nGpus 1 minBytes 1 maxBytes 2\n# Using devices"
            for (r = 0; r < 2 * each; r++)
                printf "#  Rank %d Group 0 Pid 41 on gpu%d device %d [0000:%d8:00] NVIDIA H100\n", r, r < each ? a : b, r % each, r % each
            print "# size count type redop root time algbw busbw #wrong\n# (B) (elements) (us) (GB/s) (GB/s)"
            for (bytes = 2 ^ 26; bytes <= 2 ^ 28; bytes *= 2) {
                us = bytes / 2e4 * (1 + a * b % 3 / 300) * ((a b) ~ slow ? 2 : 1)
                printf "%d %d float sum -1 %.1f %.2f %.2f 0\n", bytes, bytes / 4, us, bytes / us / 1e3, bytes / us / 1e3 * (2 - 1 / each)
            }
        }' >"pair-$a-$b.log"
    done; done
}

@test "one log for each pair of hosts names the slow link or host, whatever ranks it has" {
    pair_logs 24 1
    run -1 "$LINKFIT" links pair-*.log --grid 5x8
    [[ $output == *"link between gpu2 and gpu4"* ]]
    pair_logs 3 4
    run -1 --separate-stderr "$LINKFIT" links pair-*.log --json
    jq -e '[.suspects[] | [.title, .hosts]] == [["host gpu3", ["gpu3"]]]' <<<"$output"
    pair_logs none 4
    run -0 "$LINKFIT" links pair-*.log
    run -4 "$LINKFIT" links pair-1-*.log
}

@test "a log's command line may name its pair of hosts" {
    for a in 1 2 3 4; do for ((b = a + 1; b <= 5; b++)); do
        cat >"$a-$b.log" <<END
mpirun -n 16 -hosts npu$a:8,npu$b:8 ./all_reduce_test -p 8
data_size(Bytes): | aveg_time(us): | alg_bandwidth(GB/s): | check_result:
67108864 | $((a * b == 15 ? 2000 : 1000)).00 | $((a * b == 15 ? 33 : 67)).3 | success
END
    done; done
    run -1 "$LINKFIT" links ./*.log
    [[ $output == *"link between npu3 and npu5"* ]]
}

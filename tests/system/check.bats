#!/usr/bin/env bats
load common
load ../../examples/nights

# An mpirun that hands over a launch of tonight.csv, or pairs.csv for a scan, and keeps its budget.
fake_mpirun() {
    cat >mpirun <<'END'
#!/bin/bash
[[ $1 != --version ]] || exit
while (($#)); do
    case $1 in -o) output=$2 ;; --launch) launch=$2 ;; --budget) echo "$2" >>budgets ;; --all-pairs) scan=1 ;; esac
    shift
done
[[ -e tonight.csv ]] || exit 3
echo '# finished: yes' >"$output"
if [[ $scan ]]; then cat pairs.csv; else awk -F, -v n="$launch" '/^(#|op)/ || $5 == n' tonight.csv; fi >>"$output"
END
    chmod +x mpirun
}

# usage: tonight NIGHT [NAME=VALUE...]
tonight() {
    make_nights all "$1" launches=20 seed=9 "${@:2}"
    cp "all/$(date -ud "2026-02-28 + $1 days" +%F).csv" tonight.csv
    rm -f budgets
}

check() {
    "$LINKFIT" check --history nights --mpirun ./mpirun --bench /bin/true "$@"
}

@test "a night is kept with its results, and history then gives the same verdict" {
    fake_mpirun
    tonight 1
    run -4 check
    [[ $output == *"the first night has nothing to be compared with"* ]]
    tonight 2
    run -0 --separate-stderr check --json
    [ "$(jq -c '[.verdict, .launches, .links]' <<<"$output")" = '["stable",5,null]' ]
    [ "$(echo nights/* nights/latest/*)" = "$(echo nights/2026-03-0{1,2}T020000Z.json nights/latest nights/latest/{check.{json,md,prom,xml},night.csv})" ]
    diff <("$LINKFIT" history nights --json | jq 'del(.steps, .notes)') <(jq 'del(.steps, .notes)' nights/latest/check.json)
    run -0 "$LINKFIT" drift nights/*.json
    "$LINKFIT" report nights -o report
    grep -q 'Verdict on 2026-03-02: stable' report/index.html
}

@test "a warning that every launch gives with its own figure is said once" {
    fake_mpirun
    cat >>mpirun <<'END'
echo "# warnings: the budget reached only $((launch + 1)) KiB on roce | device $((launch % 2)) is busy" >>"$output"
END
    tonight 1
    run -4 check
    [ "$(grep -c 'budget reached only' <<<"$output") $(grep -c 'is busy' <<<"$output")" = '1 2' ]
}

@test "a year of full sweeps takes under 40 MB" {
    fake_mpirun
    cp "$ROOT/examples/run.csv" tonight.csv
    run -4 check --launches 3
    ((365 * $(cat nights/*.json | wc -c) < 40000000))
}

@test "an open verdict gets more launches, within the budget and no further" {
    fake_mpirun
    make_nights nights 10
    tonight 11 step=0.05 step_on=11
    run -4 --separate-stderr check --budget 100s --json
    [ "$(jq .launches <<<"$output")" = 20 ]
    [ "$(awk '{ sum += $1 } END { print NR, sum }' budgets)" = '20 80' ]
}

@test "drift starts a scan, and a scan that fails does not hide the drift" {
    fake_mpirun
    make_nights nights 10
    tonight 11 step=0.2 step_on=11
    awk 'BEGIN { print "# hosts: a3-0 a3-1\nop,group,bytes,seconds"
        for (a = 0; a < 16; a++) for (b = 16; b < 32; b++) print "pingpong," a " " b ",1048576," (b == 21 ? 9e-5 : 5e-5) }' >pairs.csv
    run -1 check -o out
    [[ ${lines[0]} == "Verdict: drift; the scan names rank 21, on a3-1 (NPU 2, die 1), roce port;"* ]]
    grep -q 'a3-1 (NPU 2, die 1), roce port' out/check.md
    grep -q '<failure.*a3-1 (NPU 2, die 1)' out/check.xml
    grep -q '^linkfit_suspect_slowdown_ratio{suspect="rank 21, on a3-1.*} 1.[78]' out/check.prom

    tonight 12
    run -1 check --scan always
    rm pairs.csv
    tonight 13 step=0.2 step_on=13
    run -1 check
    [[ $output == *"the scan of all pairs failed"* ]]
}

@test "a failed measurement adds no night and leaves no earlier result, and bad flags cost no launch" {
    fake_mpirun
    make_nights nights 2
    tonight 3
    check --scan never
    rm tonight.csv
    run -3 check
    [[ $(echo nights/*.json) != *" "* && ! -e nights/latest/check.xml ]]
    rm budgets
    run -2 check --baseline absent.json
    run -2 check -o nights
    run -2 check -o nights/tonight
    run -2 check --since soon
    [ ! -e budgets ]
}

# usage: simulated OPTION-OF-THE-FABRIC...
simulated() {
    "$LINKFIT" check --history nights --mpirun "$ROOT/tests/beds/smpi-fabric.sh" --bench "$BENCH_SMPI" \
        --transport mpi --launches 1 --ops pingpong,all_reduce --min-bytes 64K --max-bytes 1M -- -g 2x8x2 "$@"
}

# bats test_tags=slow,simgrid
@test "on the simulated fabric, one command goes from a port slowed overnight to its name" {
    need_tool smpirun
    run -4 simulated
    run -0 simulated
    run -1 simulated -d roce:21:0.5
    [[ ${lines[0]} == "Verdict: drift; the scan names rank 21, on node1 (NPU 2, die 1), roce port;"* ]]
    jq -e '.links.suspects | length == 1 and .[0].devices[0].npu == 2' nights/latest/check.json

    "$LINKFIT" fit nights/latest/night.csv -o slowed.json
    jq -e '.tiers[0].oversubscription == 1' slowed.json
    run -4 "$LINKFIT" links nights/latest/night.csv
}

#!/usr/bin/env bats

load common

# A typed run of three launches, about 0.5% apart.
# usage: sweep FACTOR-BETWEEN-NODES [GROUP...]
sweep() {
    awk -v factor="$1" -v groups="${2:-0 16,0 2,0 1}" 'BEGIN {
        print "op,group,bytes,seconds,launch"
        count = split(groups, group, ",")
        for (launch = 0; launch < 3; launch++) for (g = 1; g <= count; g++) {
            far = group[g] == "0 16"
            for (bytes = 8; bytes <= 2 ^ 26; bytes *= 4)
                printf "pingpong,%s,%d,%.6g,%d\n", group[g], bytes, (far ? factor : 1) * \
                    (1 + launch / 200) * (far ? 6e-6 + bytes / 24e9 : 1e-6 + bytes / 190e9), launch
        }
    }'
}

verdict() {
    "$LINKFIT" drift "$@" --json 2>/dev/null | jq -r .verdict
}

@test "stable, drift and inconclusive each have their exit status" {
    sweep 1 >base.csv
    sweep 1.01 >same.csv
    sweep 1.3 >slow.csv
    sweep 1.05 >edge.csv
    run -0 "$LINKFIT" drift base.csv same.csv
    [[ ${lines[0]} == "Verdict: stable;"* ]]
    run -1 "$LINKFIT" drift base.csv slow.csv
    [[ ${lines[0]} == "Verdict: drift;"*"30.0% longer: roce pingpong"* ]]
    run -4 "$LINKFIT" drift base.csv edge.csv
    [[ ${lines[0]} == *"near the threshold"* ]]
    run -0 "$LINKFIT" drift base.csv slow.csv --threshold 40%
}

@test "the table shows the interval that the verdict used, and JSON has both" {
    sweep 1 >base.csv
    sweep 1.065 >open.csv
    run -4 --separate-stderr "$LINKFIT" drift base.csv open.csv --json
    jq -e '.checks[0] | .change_low > 0.05 and .verdict_low < 0.05 and .verdict_confidence > 0.99' <<<"$output"
    run -4 "$LINKFIT" drift base.csv open.csv
    grep -E 'roce .* \+6\.5% \(\+[0-4]\.[0-9]% to .* 99\.[0-9]+% +inconclusive' <<<"$output"
}

@test "one launch a side that is 20 times slower is drift, and the assumed noise is stated" {
    sweep 1 '0 16' | grep -v ',[12]$' >before.csv
    sweep 20 '0 16' | grep -v ',[12]$' >after.csv
    run -1 "$LINKFIT" drift before.csv after.csv
    [[ $output == *"a deviation of 20% is assumed"* ]]
}

@test "JSON names the tier that moved, the changed software and the step time" {
    { echo '# version.driver: 24.1'; sweep 1; } >base.csv
    { echo '# version.driver: 25.0'; sweep 1.3; } >slow.csv
    run -1 --separate-stderr "$LINKFIT" drift base.csv slow.csv --json --model Qwen/Qwen3-8B
    jq -e '[.checks[] | select(.verdict == "drift") | .tier] | unique == [0]' <<<"$output"
    jq -e '.changed_facts == [{key: "version.driver", baseline: "24.1", current: "25.0"}]' <<<"$output"
    # Only a sixteenth of an all-reduce's bytes leave a server through each port.
    jq -e '.steps | length == 2 and all(.change > 0.01 and (.workload | contains("Qwen3-8B")))' <<<"$output"
    near "$(jq '.checks[0].change' <<<"$output")" 0.3 0.01
}

@test "a side may be a run, a profile or a folder" {
    mkdir slow
    sweep 1 >base.csv
    sweep 1.3 >slow/monday.csv
    sweep 1.3 >slow/tuesday.csv
    "$LINKFIT" fit base.csv -o base.json
    "$LINKFIT" fit slow/monday.csv -o slow.json
    [ "$(verdict base.json base.csv)" = stable ]
    [ "$(verdict base.json slow.json)" = drift ]
    [ "$(verdict slow.json slow)" = stable ]
    run -1 "$LINKFIT" drift base.csv slow
    [[ $output == *"slow, 6 launches"* ]]
    run -2 "$LINKFIT" drift base.json slow --add-baseline base.csv
}

@test "what is empty, absent, missing or unlike never passes" {
    sweep 1 >base.csv
    : >empty.csv
    head -1 base.csv >heading.csv
    mkdir nothing
    for bad in empty.csv heading.csv absent.csv nothing; do
        run -2 "$LINKFIT" drift base.csv $bad
        [[ $output == *"$bad"* ]]
        run -2 "$LINKFIT" drift $bad base.csv
    done
    sweep 1 '0 2,0 1' >one-node.csv
    run -4 "$LINKFIT" drift base.csv one-node.csv
    [[ $output == *"roce is missing from the current side"* ]]

    sed '1s/$/,transport/; 2,$s/$/,hccl/' base.csv >hccl.csv
    sed 's/hccl$/verbs/' hccl.csv >verbs.csv
    run -4 "$LINKFIT" drift hccl.csv verbs.csv
    [[ $output == *"unlike methods"* ]]
    { echo '# stand_in: yes'; cat base.csv; } >stand-in.csv
    run -4 "$LINKFIT" drift base.csv stand-in.csv
    [[ $output == *"a stand-in measured on"* ]]
    run ! "$LINKFIT" drift base.csv ATLAS_800_A3_560T_128G_DIE_ROCE
}

@test "Markdown and JUnit keep a run's text as text, and only stable is green" {
    sweep 1 >base.csv
    { echo '# env.X: <b>&"|*x* @all'; sweep 1.3; } >slow.csv
    run -1 "$LINKFIT" drift base.csv slow.csv --markdown out.md --junit out.xml
    grep -F '\<b\>\&"\|\*x\* \@all' out.md
    grep -E '^\| roce \| pingpong .*\| drift \|$' out.md
    grep -F '&lt;b&gt;&amp;&quot;' out.xml
    grep -F "tests=\"$(grep -c '<testcase' out.xml)\" failures=\"$(grep -c '<failure' out.xml)\"" out.xml

    sweep 1 '0 2,0 1' >one-node.csv
    run -4 "$LINKFIT" drift base.csv one-node.csv --format junit
    [[ $output == *'failures="0" errors="1"'* ]]
}

@test "an output never replaces an input" {
    sweep 1 | tee base.csv >kept.csv
    run -2 "$LINKFIT" drift base.csv base.csv --junit ./base.csv
    cmp base.csv kept.csv
}

@test "real Atlas A3 reruns are not drift, two launches against one, unless 30% slower" {
    need_shared
    local logs=$SHARED/logs/hccl_test/a3-16die-1node-all_reduce-run
    for one in 0 1 2; do
        local sides=("$logs$(((one + 1) % 3)).log" --add-baseline "$logs$(((one + 2) % 3)).log")
        awk -F'|' -v OFS='|' 'NR > 2 { $2 *= 1.3; $3 /= 1.3 } 1' "$logs$one.log" >slower.log
        [[ $(verdict "${sides[@]}" "$logs$one.log" --op all_reduce --ranks 16 --nodes 1) == @(stable|inconclusive) ]]
        [ "$(verdict "${sides[@]}" slower.log --op all_reduce --ranks 16 --nodes 1)" = drift ]
    done
}

# usage: gate ACTION [OPTION-OF-THE-FABRIC...]
gate() {
    local fabric
    printf -v fabric '%q ' "$ROOT/tests/beds/smpi-fabric.sh" "${@:2}" "$BENCH_SMPI"
    LINKFIT=$LINKFIT GITHUB_STEP_SUMMARY='' "$ROOT/ci/drift-gate.sh" "$1" -n 1 -c "$fabric --transport mpi \
        --ops pingpong,all_reduce --sizes 128,4K,64K,256K,1M --no-contention -o \"\$RUN\""
}

# bats test_tags=slow,simgrid
@test "the gate on the simulated fabric: stable as planted, drift when RoCE is slowed" {
    run -2 gate check
    [[ $output == *"no baseline"* ]]
    need_tool smpirun
    gate measure
    gate accept
    cp linkfit-baseline.json committed.json

    run -0 gate check
    run -1 gate check -r 20:5.5
    jq -e '[.checks[] | select(.verdict == "drift") | .tier_name] | unique == ["roce"]' drift-results/drift.json
    grep -q '<failure' drift-results/drift.xml
    grep -q stand-in drift-results/drift.md
    cmp linkfit-baseline.json committed.json

    gate accept
    run -0 gate check -r 20:5.5
}

@test "a failed measurement fails the gate, and leaves nothing to pass or accept" {
    sweep 1 >base.csv
    export LINKFIT GITHUB_STEP_SUMMARY=''
    # shellcheck disable=SC2016  # the gate sets RUN
    "$ROOT/ci/drift-gate.sh" measure -n 1 -c 'cp base.csv "$RUN"'
    "$ROOT/ci/drift-gate.sh" accept
    run -3 "$ROOT/ci/drift-gate.sh" check -c 'exit 77'
    run -3 "$ROOT/ci/drift-gate.sh" check -c true
    run -2 "$ROOT/ci/drift-gate.sh" accept
    run -2 "$ROOT/ci/drift-gate.sh" check -t nonsense -c true
    run -2 "$ROOT/ci/drift-gate.sh" measure -b drift-results/current.json -c true
}

# bats test_tags=alone
@test "the gate measures with linkfit calibrate" {
    export LINKFIT
    "$ROOT/ci/drift-gate.sh" measure -n 2 -- -np 2 --budget 4s --ops pingpong --max-bytes 64K
    "$ROOT/ci/drift-gate.sh" accept
    run -0 "$LINKFIT" profile show linkfit-baseline.json
    [[ $output == *"a stand-in measured on"* ]]
    [ -s drift-results/measurement/run.csv ]
}

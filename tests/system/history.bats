#!/usr/bin/env bats
load common
load ../../examples/nights

# usage: field JQ-FILTER ARGUMENT...
field() {
    "$LINKFIT" history "${@:2}" --json 2>/dev/null | jq -c "$1"
}

@test "an unchanged fabric is stable, and its noise is stated" {
    make_nights nights 12
    run -0 "$LINKFIT" history nights
    [[ ${lines[0]} == "Verdict: stable; on 2026-03-12,"* && $output == *"a stand-in measured on"* ]]
    [ "$(field '[.changes, (.nights | length), .launches]' nights)" = '[[],12,5]' ]
    near "$(field '.noise[0].between_launches' nights)" 0.012 0.25
}

@test "a creep is foretold before it crosses, and is drift by night 18" {
    make_nights nights 18 creep=0.004
    run "$LINKFIT" history nights/2026-03-{01..10}.csv
    ((status != 1))
    [[ ${lines[0]} == *"roce has been creeping slower"*"will cross 5.0% around 2026-03-1"[3-6]* ]]
    [ "$(grep -c creeping <<<"$output")" = 1 ]
    run -1 --separate-stderr "$LINKFIT" history nights --json
    jq -e '.verdict == "drift" and (.changes | length) == 1 and (.changes[0] |
        .tier == 0 and .kind == "creep" and .since <= "2026-03-04" and .crosses_threshold_on <= "2026-03-15")' <<<"$output"
    near "$(jq '.changes[0].change' <<<"$output")" 0.07 0.15
}

@test "a step is dated and blamed in every format, and is accepted with --since or --baseline" {
    make_nights nights 14 step=0.08 step_on=12
    run -1 "$LINKFIT" history nights --markdown out.md --junit out.xml --prometheus out.prom
    [[ $output == *"in one step on 2026-03-12"*"version.driver: was 24.1, is now 25.0"* ]]
    grep -q 'in one step on 2026-03-12' out.md
    [ "$(xmllint --xpath 'count(//failure) = /testsuites/@failures and count(//failure) > 0' out.xml)" = true ]
    grep -qx 'linkfit_verdict{verdict="drift"} 1' out.prom
    grep -qx "linkfit_night_timestamp_seconds $(date -ud '2026-03-14 02:00' +%s)" out.prom
    near "$(awk '/^linkfit_tier_change_ratio.tier="roce"/ { print $2 }' out.prom)" 0.08 0.2
    run -1 grep -Ev '^(# (HELP|TYPE) linkfit_[a-z_]+ .+|linkfit_[a-z_]+(\{[a-z]+="[^"]*"\})? [-0-9.e+]+)$' out.prom

    run -0 "$LINKFIT" history nights --since 2026-03-12
    "$LINKFIT" fit nights/2026-03-12.csv -o accepted.json
    run -0 "$LINKFIT" history nights --baseline accepted.json
    run -2 "$LINKFIT" history nights --since yesterday
    run -2 "$LINKFIT" history nights --baseline ATLAS_800_A3_560T_128G_DIE_ROCE
}

@test "nights may be runs, profiles or folders, in any order, dated inside or by name" {
    make_nights made 4 step=0.3 step_on=4
    mkdir -p nights/monday nights/2026-03-02
    cp made/2026-03-01.csv nights/monday/run.csv
    grep -v '^# date' made/2026-03-02.csv >nights/2026-03-02/sweep.csv
    grep -v '^# date' made/2026-03-03.csv >nights/a-20260303.csv
    "$LINKFIT" fit made/2026-03-04.csv -o nights/0.json
    cp made/2026-03-04.csv nights/copy.csv
    cp "$ROOT/examples/scan.csv" "$ROOT/README.md" nights
    run -1 "$LINKFIT" history nights
    [[ $output == *"scan.csv holds no measured sweep"* && $output == *"is read once"* ]]
    [ "$(field '[.nights[].date[8:], .changes[0].since]' nights)" = '["01","02","03","04","2026-03-04"]' ]

    grep -v '^# date' made/2026-03-01.csv >z.csv
    grep -v '^# date' made/2026-03-04.csv >a.csv
    [ "$(field '.changes[0] | [.since, .first_night, .change > 0]' z.csv a.csv)" = '[null,"a.csv",true]' ]
    run -2 "$LINKFIT" history made a.csv
    [[ $output == *"a.csv: this night has no date"* ]]
}

@test "one night, no night and an unreadable night never pass" {
    make_nights nights 3
    mkdir empty
    run -4 "$LINKFIT" history nights/2026-03-01.csv
    run -2 "$LINKFIT" history empty
    run -2 "$LINKFIT" history absent.csv
    echo 'op,group,bytes,seconds' >nights/2026-03-04.csv
    run -4 "$LINKFIT" history nights
    [[ ${lines[0]} == *"a night cannot be read: nights/2026-03-04.csv"* ]]
    mv nights/2026-03-04.csv nights/2026-02-04.csv
    run -0 "$LINKFIT" history nights --since 2026-03-01
}

@test "the report shows the latest night and a dated trend, and names a run that it leaves out" {
    make_nights nights 12 step=0.25 step_on=10
    sed -i '1i # warnings: the clock is coarse' nights/*.csv
    echo 'op,group,bytes,seconds' >nights/2026-02-01.csv
    run -0 "$LINKFIT" report nights -o report
    [[ $output == *"a run is left out: nights/2026-02-01.csv"* && $(grep -c 'clock is coarse' <<<"$output") == 1 ]]
    grep -q 'Verdict on 2026-03-12: drift' report/index.html
    grep -q '>2026-03-01<' report/figure-drift.svg
    "$LINKFIT" report nights/2026-03-12.csv -o latest
    cmp {report,latest}/figure-tier0-pingpong-*.dat
}

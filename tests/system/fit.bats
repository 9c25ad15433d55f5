#!/usr/bin/env bats
# fit and predict, as a user runs them.
load common

typed_run() {
    cat >run.csv <<'END'
op,group,bytes,seconds
pingpong,0 16,8,12.0004e-6
pingpong,0 16,1000000,62e-6
pingpong,0 16,4000000,212e-6
END
}

@test "a typed run calibrates its tier, and says what is left" {
    typed_run
    run -0 "$LINKFIT" fit run.csv -o profile.json
    [[ $output == *"unstated origin"* && $output == *"a pair reaches"*"18.9 GB/s"* ]]
    [[ ${lines[-2]} == "Tier intra-node was not measured."* ]]
    [[ ${lines[-1]} == "  linkfit calibrate -np 16 -o NEW-FOLDER" ]]
    "$LINKFIT" fit run.csv --verbose | grep -q "Tier sio was not measured"
    near "$(jq '.tiers[0].bandwidth_bytes_ps' profile.json)" 20e9 1e-6
    near "$(jq '.comm_static_cost_s + .tiers[0].latency_s' profile.json)" 12e-6 1e-6
    [[ $(jq -r '[.stand_in, .tiers[].source] | join(" ")' profile.json) == "false measured nominal nominal" ]]
    "$LINKFIT" fit run.csv --json | cmp - profile.json
}

@test "predict gives the time, its interval and its source" {
    typed_run
    "$LINKFIT" fit run.csv -o profile.json
    "$LINKFIT" predict --device profile.json --op pingpong --group "3 19" --bytes 2MB --json >out.json
    near "$(jq .seconds out.json)" 112e-6 1e-6
    jq -e '.low_s < .seconds and .seconds < .high_s and .tier == 0 and .source == "measured"' out.json
    run -0 "$LINKFIT" predict --device profile.json --op all_reduce --group 0-31 --bytes 4M
    [[ $output == *"extrapolated, from the physics"* ]]
}

@test "auto names the algorithm that it picks" {
    run -0 "$LINKFIT" predict --op all_reduce --group 0-31 --bytes 64M --algorithm auto
    [[ $output == *"Algorithm: hierarchical"* ]]
    "$LINKFIT" predict --op all_reduce --group 0-31 --bytes 8 --algorithm auto --json |
        jq -e '.algorithm == "doubling"'
}

@test "with --grid, what the data cannot identify is null" {
    typed_run
    "$LINKFIT" fit run.csv --grid 4x16 --json >profile.json
    jq -e '.grid == [4, 16] and .tiers[0].comm_efficiency == null and .tiers[1].latency_s == null' profile.json
    run -2 "$LINKFIT" predict --device profile.json --op all_reduce --group 0-7 --bytes 4M
    [[ $output == *"knows too little"* ]]
    jq -e '.tiers[0].oversubscription == null' profile.json
}

@test "with --grid, a static cost that is not split off is null, and the latency includes it" {
    typed_run
    run -0 "$LINKFIT" fit run.csv --grid 4x16 -o profile.json --verbose
    [[ $output == *"the static cost is unknown"* ]]
    grep -Eq "static cost +- +unknown" <<<"$output"
    jq -e '.comm_static_cost_s == null and .static_cost.comm_op_cost_s == null' profile.json
    jq -e '.tiers[0].figures.latency_s | .source == "extrapolated" and .low < 1e-6' profile.json
    near "$(jq '.tiers[0].latency_s' profile.json)" 12e-6 1e-6
    "$LINKFIT" profile show profile.json --json | cmp - profile.json

    "$LINKFIT" profile derive profile.json --name SLOW --set tiers.0.bandwidth_bytes_ps=10e9 \
        --set tiers.0.oversubscription=2 -o slow.json
    jq -e '.comm_static_cost_s == null and .tiers[0].oversubscription == 2' slow.json
    near "$("$LINKFIT" predict --device slow.json --op write --group "0 16" --bytes 1MB --json |
        jq .seconds)" 112e-6 1e-6
}

@test "an unfinished run is fitted with one warning" {
    typed_run
    echo "# finished: no" >>run.csv
    run -0 --separate-stderr "$LINKFIT" fit run.csv -o profile.json
    # shellcheck disable=SC2154  # set by run
    [[ $(grep -c "did not finish" <<<"$stderr") == 1 ]]
    grep -q "did not finish" profile.json
}

@test "bad usage is refused, and nothing is lost" {
    typed_run
    cp run.csv before.csv
    run -2 "$LINKFIT" fit run.csv -o ./run.csv
    cmp run.csv before.csv
    run -2 "$LINKFIT" fit run.csv --device TEST_DEVICE --grid 2x16 -o profile.json
    run -2 "$LINKFIT" fit run.csv --name "" -o profile.json
    run -2 "$LINKFIT" fit run.csv --grid 8 -o profile.json
    [[ $output == *run.csv:2:* && ! -e profile.json ]]
    run -2 "$LINKFIT" predict --op pingpong --group 0-3 --bytes 8
    run -2 "$LINKFIT" predict --op all_reduce --group 0-32 --bytes 8
    run -2 "$LINKFIT" predict --op matmul --group 0-1 --bytes 8
}

@test "real A3 data gives the bandwidths that its ping-pongs and streams reach" {
    need_shared
    "$LINKFIT" fit "$SHARED/logs/runs/a3-roce.csv" -o profile.json
    near "$(jq '.tiers[0].bandwidth_bytes_ps' profile.json)" 23.9e9 0.01
    near "$(jq '.tiers[1].bandwidth_bytes_ps' profile.json)" 132e9 0.01
    near "$(jq '.tiers[2].bandwidth_bytes_ps' profile.json)" 156e9 0.01
    near "$(jq '.comm_static_cost_s + .tiers[1].latency_s' profile.json)" 8e-6 0.02
    near "$(jq '.comm_static_cost_s + .tiers[2].latency_s' profile.json)" 5.7e-6 0.02
}

@test "a super pod's HCCS does not end up in the RoCE tier" {
    need_shared
    run -2 "$LINKFIT" fit "$SHARED/logs/runs/a3-superpod.csv" -o profile.json
    [[ $output == *HCCS* && $output == *--allow-fast* && ! -e profile.json ]]
    "$LINKFIT" fit "$SHARED/logs/runs/a3-superpod.csv" --allow-fast -o profile.json
    "$LINKFIT" fit "$SHARED/logs/runs/a3-superpod.csv" --grid 2x8x2 -o profile.json
}

@test "the built-in measured profiles equal a fresh fit" {
    need_shared
    ENGINE_COSTS=no "$ROOT/profiles/fit-measured.sh" "$LINKFIT" "$SHARED" .
    for name in ATLAS_800_A3_{560T_128G_DIE,560T_128G_DIE_ROCE,752T_128G_DIE}_MEASURED; do
        # Mathematical libraries may differ in the last digits, and curves are rounded to six.
        "$LINKFIT" profile show "$name" --json | jq -e --slurpfile fresh "$name".json '
            def is_engine_cost: test("^(scheduler_|request_|prefill_floor|expert_imbalance)");
            def leaves: .description |= sub(" Engine costs: .*"; "") |
                [tostream | select(length == 2 and (.[0] | any(strings | is_engine_cost) | not))];
            [leaves, ($fresh[0] | leaves)] | transpose | all(.[0][0] == .[1][0] and
                (map(.[1]) | .[0] == .[1] or (.[0] - .[1] | fabs) <= 2e-5 * (.[0] | fabs)))'
    done
}

@test "nominal predictions equal msmodeling's" {
    need_shared
    local device op ranks bytes want static
    while IFS=, read -r device op ranks bytes want; do
        [[ $ranks == *" "* ]] || continue
        static=$(jq --arg name "$device" '.[] | select(.name == $name).static_cost.comm_op_cost_s' \
            "$SHARED/reference/profiles.json")
        near "$("$LINKFIT" predict --device "$device" --op "$op" --group "$ranks" --bytes "$bytes" \
            --json | jq ".seconds - $static")" "${want%$'\r'}" 1e-6
    done < <(awk 'NR % 7 == 2' "$SHARED/reference/collectives.csv")
}

#!/bin/bash
# Fits the built-in measured profiles afresh, from public Atlas A3 measurements. Each step below
# takes the profiles in OUTPUT-FOLDER a part further.
# usage: fit-measured.sh LINKFIT DATA-FOLDER OUTPUT-FOLDER
# ENGINE_COSTS=no leaves out the last step, which takes most of the time.
set -euo pipefail
(($# == 3)) || { echo "usage: $0 LINKFIT DATA-FOLDER OUTPUT-FOLDER" >&2; exit 2; }
linkfit=$1 data=$2 output=$3

pod=ATLAS_800_A3_560T_128G_DIE
roce=ATLAS_800_A3_560T_128G_DIE_ROCE
fast_pod=ATLAS_800_A3_752T_128G_DIE

aisimulate=https://github.com/yaleyoou/aisimulate-910c/tree/930111059bd8f931675ccdd10851524f583ade2e
aiconfigurator=https://github.com/hudingyi688/aiconfigurator-npu/tree/c6a138dbb7519bacec3b57f8e92c4a21de614846
hixl=https://github.com/hicann/hixl/blob/9ed283b27309463ed0faa490b79c0dc9ddef6377/benchmarks/performance_en.md
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# One run of both sites, as one launch: neither repeats the other. The ping-pongs are device times,
# and serve both modes.
link_rows() {
    "$linkfit" import "$data/logs/aiconfigurator/a3-hccl-nccl_perf.csv" -o "$scratch/table.csv" >/dev/null
    cat <<END
# transport: hccl
# measured_on: public Atlas A3 servers
# credit: graph timings: $aiconfigurator; ping-pong and eager timings: $aisimulate
op,group,bytes,seconds,mode
END
    awk -F, -v OFS=, '/^[a-z]/ && $1 != "op" { print $1, $2, $3, $4, "graph" }' "$scratch/table.csv"
    awk -F, -v OFS=, 'NR > 1 { print $0, $1 == "pingpong" ? "" : "eager" }' \
        "$data/logs/runs/a3-superpod.csv"
}

# The kernel formula, with the links that fused kernels run over. Serving kernels find their weights
# outside the L2 cache. Products from other sites are left out, to remain a test.
fit_kernel_formula() {
    local rows=$data/kernels
    {
        echo "# measured_on: the 752T die"
        cat "$rows/a3-752t-grid.csv"
        sed '1d; s/,\(graph\|eager\),/ cold=1&/' "$rows/a3-752t-serving.csv"
        grep -E '^(dispatch|combine),' "$rows/a3-expert-exchange.csv"
    } >"$scratch/kernels.csv"
    grep -v '^# measured_on' "$scratch/links.csv" >"$scratch/bare-links.csv"
    "$linkfit" fit "$scratch/kernels.csv" "$scratch/bare-links.csv" --device "$fast_pod@nominal" \
        -o "$scratch/kernels.json"
}

# usage: fit_pod_links BASE REMARK
fit_pod_links() {
    "$linkfit" fit "$scratch/links.csv" --device "$1@nominal" --name "$1_MEASURED" \
        --kernels-from "$scratch/kernels.json" \
        -o "$scratch/pod.json" --description "Atlas 800 A3 servers joined by HCCS in a super \
pod. Links: graph timings on 2 to 32 dies from the aiconfigurator-npu project, and ping-pongs and \
eager timings on 16 and 32 dies from the aisimulate-910c project, each in one launch.$2 \
Kernels: public timings of the 752T die from aiconfigurator-npu, aisimulate-910c, msModeling and \
sgl-kernel-npu."
    # The sources give five digits at most, and every command that opens the profile reads them all.
    jq '.calibration.curves[] |= ((.seconds, .low_s, .high_s, .gap_doubt, .launch_seconds[])[] |=
        if . > 0 then (log10 | floor | pow(10; 5 - .)) as $scale | (. * $scale | round) / $scale
        else . end)' "$scratch/pod.json" >"$scratch/rounded.json"
    "$linkfit" profile show "$scratch/rounded.json" --json >"$output/$1_MEASURED.json"
}

# No collective over RoCE is public. So this is the super pod's calibration, with the outer tier's
# ports replaced: predictions move the pod's curves to them, as in any what-if.
fit_roce_links() {
    "$linkfit" fit "$data/logs/runs/a3-roce.csv" --device "$roce@nominal" -o "$scratch/roce.json"
    jq --slurpfile roce "$scratch/roce.json" --arg hixl "$hixl" '
        .tiers[0].figures.latency_s as $pod_latency
        | .name = $roce[0].name + "_MEASURED"
        | .grid = $roce[0].grid
        | .tiers[0] = $roce[0].tiers[0]
        | if $pod_latency.value > .tiers[0].latency_s then
            .tiers[0].latency_s = $pod_latency.value
            | .tiers[0].figures.latency_s = $pod_latency + {source: "extrapolated", high: null}
          else . end
        | .measured_on += " (of RoCE, the bandwidth only)"
        | .calibration.facts.credit += "; RoCE: " + $hixl
        | (.description | match(" Kernels: .*").string) as $kernels
        | .description = "Two Atlas 800 A3 servers joined by RoCE. Links: those of the measured "
            + "super pod, with the bandwidth of RoCE from HIXL. No collective was timed "
            + "over RoCE: its efficiency is nominal, its latency is at least that of the pod, and "
            + "all times between servers are extrapolated." + $kernels' \
        "$output/${pod}_MEASURED.json" >"$scratch/spliced.json"
    "$linkfit" profile show "$scratch/spliced.json" --json >"$output/${roce}_MEASURED.json"
}

fit_links() {
    link_rows >"$scratch/links.csv"
    fit_kernel_formula
    fit_pod_links $pod ""
    fit_pod_links $fast_pod " The two dies are taken to have the same links."
    fit_roce_links
}

# The results of A3 servers, without the offline batches, which have no server around them.
served_results() {
    awk -F, -v OFS=, -v folder="$(realpath "$data/serving")" '
        NR == 1 { for (i = 1; i <= NF; i++) at[$i] = i; print }
        $at["chip"] ~ /_A3_/ && $at["batch"] == "" {
            sub(/^models/, folder "/&", $at["model"])
            print
        }' "$data/serving/results.csv"
}

# One set for all three profiles, in which every site weighs the same. Most sites do not state their
# die, so it is fitted on one. Servers cannot tell the step's overhead from the scheduler's; all of
# it goes to the scheduler, so that a simulated step remains the device's time.
fit_engine_costs() {
    served_results >"$scratch/served.csv"
    "$linkfit" validate "$scratch/served.csv" --device "$output/${pod}_MEASURED.json" --fit \
        --json >"$scratch/served.json"
    for name in $pod $roce $fast_pod; do
        jq --slurpfile served "$scratch/served.json" '
            def rounded: (log10 | floor | pow(10; 1 - .)) as $scale | (. * $scale | round) / $scale;
            $served[0].fit as $fit
            | ($fit | {scheduler_overhead_s: .step_overhead_s, request_overhead_s, request_latency_s,
                prefill_floor_s, expert_imbalance} | map_values({value, low, high})) as $costs
            | reduce ($costs | to_entries[]) as {$key, $value} (.;
                .figures[$key] = ($value | map_values(rounded))
                    + {source: "extrapolated", nominal: .[$key]}
                | .[$key] = .figures[$key].value)
            | .description += " Engine costs: one compromise between the published results of "
                + "\($fit.sites) Atlas A3 sites that run vllm-ascend or SGLang."' \
            "$output/${name}_MEASURED.json" >"$scratch/spliced.json"
        "$linkfit" profile show "$scratch/spliced.json" --json >"$output/${name}_MEASURED.json"
    done
    echo "The median error of TPOT at each site, from engine costs that were fitted without it:"
    jq -r '[.cases[] | select(.metric == "TPOT")] | group_by(.site)[]
        | (map(.left_out_s / .measured_s - 1 | fabs) | sort) as $errors
        | "  \(.[0].site): \(($errors[(length - 1) / 2 | floor] + $errors[length / 2 | floor]) * 50 | round)%"' \
        "$scratch/served.json"
}

fit_links
[[ ${ENGINE_COSTS:-yes} == no ]] || fit_engine_costs

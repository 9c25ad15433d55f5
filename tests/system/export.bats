load common

# A run whose times follow from the size, so that every exported row can be checked.
fit_profile() {
    awk 'BEGIN {
        print "op,group,bytes,seconds"
        for (b = 1024; b <= 2 ^ 26; b *= 4) {
            print "pingpong,0 2," b "," 8e-6 + b / 1e11
            print "all_reduce,0-15," b "," 3e-5 + b / 5e10
            print "reduce_scatter,0-15," b "," 2e-5 + b / 1e11
        }
    }' >run.csv
    "$LINKFIT" fit run.csv "$@" -o site.json >/dev/null
}

# usage: field FILE NAME OCCURRENCE
field() {
    sed -n "s/^ *$2=\([^,]*\),.*/\1/p" "$1" | sed -n "$3p"
}

@test "the Python profile holds the fitted figures under a new name" {
    fit_profile
    "$LINKFIT" profile export site.json --format msmodeling -o site.py --json >result.json
    [[ $(field site.py name 1) == '"ATLAS_800_A3_560T_128G_DIE_ROCE_CALIBRATED"' ]]
    for key in latency_s bandwidth_bytes_ps; do
        near "$(field site.py "$key" 2)" "$(jq ".tiers[1].$key" site.json)" 0
    done
    # The formula has one ring where HCCL has two.
    near "$(field site.py comm_efficiency 2)" "$(jq '2 * .tiers[1].comm_efficiency' site.json)" 1e-9
    near "$(field site.py comm_op_cost_s 1)" "$(jq .comm_static_cost_s site.json)" 0
    grep -qF 'torch.arange(32).reshape(2, 8, 2)' site.py
    [[ $(grep -c 'torch.half:' site.py) == 2 ]]
    jq -e '.three_number_error | .points == 18 and .median <= .p90 and .p90 <= .worst' result.json
}

# The Python profile's figures as a profile with no measurements, which gives msmodeling's times.
# usage: read_back FILE.py BASE OUTPUT
read_back() {
    local key tier settings=("comm_static_cost_s=$(field "$1" comm_op_cost_s 1)")
    for key in compute_efficiency memory_efficiency static_cost.{mma,gp}_op_cost_s; do
        settings+=("$key=$(field "$1" "${key#*.}" 1)")
    done
    for tier in 0 1 2; do
        for key in latency_s bandwidth_bytes_ps comm_efficiency; do
            settings+=("tiers.$tier.$key=$(field "$1" $key $((tier + 1)))")
        done
    done
    "$LINKFIT" profile derive "$2" --name READ_BACK "${settings[@]/#/--set=}" -o "$3" >/dev/null
}

@test "an export never lets a transfer beat its wire" {
    local base=ATLAS_800_A3_560T_128G_DIE_ROCE tier
    run -0 "$LINKFIT" profile export ${base}_MEASURED --format msmodeling -o site.py
    [[ $output == *"efficiency of tier roce is held at 1.00"* ]]
    for tier in 1 2 3; do
        jq -en "$(field site.py comm_efficiency $tier) <= 1"
    done

    "$LINKFIT" profile derive ${base}_MEASURED --name THIN --grid 16x8x2 \
        --set tiers.0.oversubscription=4 -o thin.json
    "$LINKFIT" profile export thin.json --format msmodeling -o thin.py
    jq -en "$(field thin.py comm_efficiency 1) <= 1 / 4 * 255 / 240 + 1e-9"
}

@test "an export for a workload reproduces its step within 10%, and says that it holds for it alone" {
    local base=ATLAS_800_A3_560T_128G_DIE_ROCE model flags
    while read -r model flags; do
        # shellcheck disable=SC2086  # several flags
        {
            "$LINKFIT" profile export ${base}_MEASURED --format msmodeling -o site.py --model "$model" $flags
            read_back site.py $base back.json
            near "$("$LINKFIT" simulate "$model" --device back.json $flags --json | jq .total_s)" \
                "$("$LINKFIT" simulate "$model" --device ${base}_MEASURED $flags --json | jq .total_s)" 0.1
        }
        grep -q '^# .*hold for it alone' site.py
    done <<'END'
Qwen/Qwen3-32B --num-devices 32 --tp-size 32 --num-queries 2 --query-length 3500 --compile
Qwen/Qwen3-32B --num-devices 8 --tp-size 8 --num-queries 16 --query-length 1 --context-length 4096 --decode
deepseek-v3 --num-devices 32 --tp-size 4 --ep-size 32 --num-queries 64 --query-length 1 --context-length 2000 --decode --compile
END
}

@test "a layout alone stands for a typical prefill and decode" {
    "$LINKFIT" profile export ATLAS_800_A3_560T_128G_DIE_MEASURED --format msmodeling -o site.py \
        --model Qwen/Qwen3-235B-A22B --num-devices 64 --tp-size 4 --ep-size 64 --json |
        jq -e '.for_workload and (.steps | length == 2 and all(.three_numbers_s / .curves_s - 1 | fabs < 0.1))'
    run -2 "$LINKFIT" profile export TEST_DEVICE --format hcom-csv -o db --num-devices 8
    run -2 "$LINKFIT" profile export ATLAS_800_A3_560T_128G_DIE_ROCE --format msmodeling -o no.py \
        --num-devices 64 --tp-size 8
    [[ $output == *"beyond the 2x8x2 grid"* && ! -e no.py ]]
}

@test "the file is named in a folder, and oversubscription is folded in" {
    "$LINKFIT" profile derive ATLAS_800_A3_560T_128G_DIE_ROCE --name ONE --grid 8x2 -o one.json
    "$LINKFIT" profile export one.json --format msmodeling -o ./
    grep -qF 'torch.arange(16).reshape(8, 2)' one_calibrated.py

    "$LINKFIT" profile derive ATLAS_800_A3_560T_128G_DIE_ROCE --name THIN \
        --set tiers.0.oversubscription=4 -o thin.json
    run -0 "$LINKFIT" profile export thin.json --format msmodeling -o thin.py
    [[ $output == *folded* ]]
    link=$(field thin.py bandwidth_bytes_ps 1)
    "$LINKFIT" profile derive ATLAS_800_A3_560T_128G_DIE_ROCE --name SAME \
        --set "tiers.0.bandwidth_bytes_ps=$link" -o same.json
    for device in thin same; do
        "$LINKFIT" predict --device $device.json --op all_reduce --group 0-31 --bytes 64M --json |
            jq .seconds >$device.s
    done
    near "$(<same.s)" "$(<thin.s)" 1e-9
}

@test "a profile's text stays text" {
    fit_profile
    jq '.vendor = "\"); import os #\nx\\" | .measured_on = "a\nimport os" | .stand_in = true' \
        site.json >odd.json
    run -0 "$LINKFIT" profile export odd.json --format msmodeling -o odd.py
    [[ $output == *stand-in* ]]
    grep -qF 'vendor="\"); import os #\nx\\",' odd.py
    grep -q '^# Origin: .*stand-in' odd.py
    "$LINKFIT" profile export odd.json --format hcom-csv -o db
    run -1 grep -r '^import os' odd.py db
}

@test "the database has every group size, counts a reduce-scatter by its output, and imports back" {
    fit_profile
    "$LINKFIT" profile export site.json --format hcom-csv -o db
    near "$(awk -F, '$1 == 65536 && $7 == "measured" { print $5 }' db/hcom_reduceScatter_.csv)" 30.486 0.01
    near "$(awk -F, '$1 == 1048576 && $7 == "measured" { print $5 }' db/hcom_allReduce_.csv)" 50.972 0.01
    [[ $(grep ,measured, db/hcom_allReduce_.csv | cut -d, -f2,4 | sort -u) == 16,1 ]]
    [[ $(tail -n +2 db/hcom_allReduce_.csv | cut -d, -f2 | sort -nu) == "$(seq 2 32)" ]]
    [[ $(awk -F, '$2 == 2 { print $4, $7 }' db/hcom_allReduce_.csv | sort -u | xargs) == \
        "0 nominal 1 extrapolated 2 nominal" ]]
    [[ $(grep -c kernel_type db/op_mapping.yaml) == 2 ]]

    "$LINKFIT" import db/hcom_reduceScatter_.csv -o back.csv
    near "$(awk -F, '$3 == 1048576 { print $4 }' back.csv)" 30.486e-6 0.01
}

@test "an export replaces neither its input nor a measured database" {
    fit_profile
    cp site.json kept.json
    run -2 "$LINKFIT" profile export site.json --format msmodeling -o site.json
    cmp site.json kept.json
    mkdir db
    echo measured >db/hcom_allReduce_.csv
    run -2 "$LINKFIT" profile export site.json --format hcom-csv -o db
    [[ $(<db/hcom_allReduce_.csv) == measured ]]
    "$LINKFIT" profile export site.json --format hcom-csv -o db --force
    "$LINKFIT" profile export site.json --format hcom-csv -o db
}

@test "each format refuses a profile that cannot fill it" {
    fit_profile --grid 2x8x2
    run -2 "$LINKFIT" profile export site.json --format msmodeling -o site.py
    [[ $output == *"--format hcom-csv"* && ! -e site.py ]]
    run -2 "$LINKFIT" profile export TEST_DEVICE --format hcom-csv -o db
    [[ $output == *"no measured curve"* && ! -e db ]]
}

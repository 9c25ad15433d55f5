#!/usr/bin/env bats
load common

RUN=$ROOT/examples/run.csv

@test "the report is one page that needs nothing else, and its figures can be drawn again" {
    "$LINKFIT" report "$RUN" -o report
    xmllint --noout --huge report/index.html
    run -1 grep -E '(src|href)="[^d#]' report/index.html
    for text in 'a stand-in measured on' 'Tier 0: roce' 'Tier 1: intra-node' 'Tier 2: sio' \
        '<em>Bus bandwidth</em> is' 'Qwen/Qwen3-32B' 'Nominal beside fitted'; do
        grep -qF "$text" report/index.html
    done
    cd report
    figures=(*.svg)
    [[ $(grep -c '<img' index.html) == "${#figures[@]}" ]]
    grep -q '>a published Atlas A3<' figure-tier2-pingpong-*.svg
    for figure in figure-tier0-pingpong-*.svg figure-bus-all_reduce.svg figure-step.svg; do
        mv "$figure" first.svg
        gnuplot "${figure%.svg}.gp"
        cmp first.svg "$figure"
    done
}

first_screen() {
    xmllint --huge --xpath 'normalize-space(//section[contains(h2, "'"$1"'")])' report/index.html
}

# usage: pingpongs BYTES-A-SECOND      Of RoCE, on hardware that is not a stand-in.
pingpongs() {
    awk -v rate="$1" 'BEGIN { print "op,group,bytes,seconds"
        for (bytes = 8; bytes <= 2 ^ 28; bytes *= 4) print "pingpong,0 16," bytes "," 12e-6 + bytes / rate }'
}

@test "the first screen sets each path beside the datasheet and a published A3" {
    pingpongs 22e9 >run.csv
    "$LINKFIT" report run.csv -o report
    [[ $(first_screen 'each path') == *'roce22.0 GB/s measured12.0 us measured'*'22.0 GB/s24.5 GB/s-10%23.8 GB/s-8%'* ]]
    [[ $(first_screen 'each path') == *'sio224 GB/s nominal10.2 us nominal'* ]]
    [[ $(first_screen healthy) == *'cannot clear every link'* ]]
    [[ $(first_screen next) == *'linkfit calibrate '* ]]
    pingpongs 11e9 >run.csv
    "$LINKFIT" report run.csv -o report
    [[ $(first_screen healthy) == *'Probably not. The roce path has much less bandwidth'* ]]
}

@test "links that run as the datasheet says change no step, whatever formula times them" {
    awk 'BEGIN { print "op,group,bytes,seconds"
        for (bytes = 8; bytes <= 2 ^ 28; bytes *= 4) print "pingpong,0 16," bytes "," 15.5e-6 + bytes / 24.5e9
        for (bytes = 8; bytes <= 2 ^ 28; bytes *= 4) print "pingpong,0 2," bytes "," 10.5e-6 + bytes / 196e9
        for (bytes = 8; bytes <= 2 ^ 28; bytes *= 4) print "pingpong,0 1," bytes "," 10.2e-6 + bytes / 224e9 }' >run.csv
    "$LINKFIT" report run.csv --model deepseek-ai/DeepSeek-V3 -o report
    [[ $(first_screen model) =~ Prefill.*That\ is\ 0\.[0-9]%.*Decode.*That\ is\ 0\.[0-9]% ]]
}

@test "a plan adds the servers needed, and another file is refused as one" {
    pingpongs 22e9 >run.csv
    "$LINKFIT" plan Qwen/Qwen3-8B --num-devices 16 --load 3 --tpot-limit 50ms --json >plan.json || (($? == 4))
    "$LINKFIT" report run.csv --plan plan.json -o report
    [[ $(first_screen servers) == *'1 server for 3 requests a second'*'on the nominal profile'* ]]
    echo '{"model": "x"}' >other.json
    run -2 "$LINKFIT" report run.csv --plan other.json -o report
    [[ $output == *'other.json:1: '*'not the output of'* ]]
}

@test "a scan opens with the host of the slow port, and with no empty table" {
    "$LINKFIT" report "$ROOT/examples/scan.csv" -o report
    [[ $(first_screen healthy) == *'No. The slowest part is rank 5, on node1'* ]]
    run -1 grep -F 'Nominal beside fitted' report/index.html
}

@test "the points of a bus-bandwidth figure are the run's samples" {
    printf 'op,group,bytes,seconds\n' >run.csv
    printf 'all_reduce,0-3,%s\n' 1000,1e-5 100000,2e-5 100000,3e-5 1000000,1e-4 10000000,1e-3 >>run.csv
    "$LINKFIT" report run.csv -o report
    # Each of 4 ranks sends 1.5 times its bytes.
    sed -n '/of its samples/,${/^[0-9]/p}' report/figure-bus-all_reduce.dat | sort -k1,1n -k2,2n |
        diff - <(printf '%s\n' '1000 0.15' '100000 5' '100000 7.5' '1000000 15' '10000000 15')
}

@test "a report of hundreds of curves stays under 3 MB, with its folder" {
    awk 'BEGIN { print "op,group,bytes,seconds,concurrent"
        split("all_reduce all_gather reduce_scatter all_to_all broadcast", ops)
        for (o in ops) for (ranks = 2; ranks <= 16; ranks++) for (at_once = 1; at_once <= 8; at_once++)
            for (bytes = 256; bytes <= 2 ^ 26; bytes *= 8)
                print ops[o] ",0-" ranks - 1 "," bytes "," 2e-5 + bytes * ranks / 1e11 "," at_once }' >run.csv
    "$LINKFIT" report run.csv -o report
    (($(cat report/* | wc -c) < 3000000))
    grep -q 'of the 59[0-9] other curves are drawn' report/index.html
}

@test "several runs add their drift, and a later report leaves no figure of the earlier one" {
    grep -E '^(#|op|pingpong)' "$RUN" >before.csv
    awk -F, -v OFS=, '/^pingpong/ { $4 *= 1.3 } 1' before.csv >after.csv
    "$LINKFIT" report before.csv after.csv -o report
    grep -q '<strong>Verdict on [0-9-]*: drift</strong>' report/index.html
    [[ -s report/figure-drift.svg ]]
    echo mine >report/figure-mine.svg
    "$LINKFIT" report before.csv -o report
    [[ ! -e report/figure-drift.svg && -e report/figure-mine.svg ]]
}

@test "a slow rank is named beside the heat map" {
    awk 'BEGIN { print "op,group,bytes,seconds"
        for (a = 0; a < 8; a++) for (b = 0; b < 8; b++) for (i = 0; i < 5 * (a != b); i++)
            print "stream," a " " b ",1000000," (a == 5 || b == 5 ? 2e-4 : 1e-4) }' >pairs.csv
    "$LINKFIT" report pairs.csv --grid 8 -o report
    grep -q '<strong>rank 5</strong>' report/index.html
    [[ $(awk '$3 > 0.5 && ($1 == 5 || $2 == 5)' report/figure-pairs.dat | grep -vc '#') == 14 ]]
}

@test "names and paths stay text in the page and in gnuplot" {
    # shellcheck disable=SC2016  # these are meant to stay as typed
    text='a`touch ran`1"'\''<script>@x\1$(touch ran)&'
    "$LINKFIT" profile show ATLAS_800_A3_560T_128G_DIE_ROCE --json |
        jq --arg text "$text" '.name = $text | .tiers[0].name = $text + "\nsystem(\"touch ran\")"' >base.json
    { echo "# hosts: $text"; grep -E '^(op|pingpong)' "$RUN"; } >run.csv
    "$LINKFIT" report run.csv --device base.json -o "<$text"
    [[ -z $(find . -name ran) ]]
    cd "<$text"
    run -1 grep -F '<script' index.html
    [[ $(xmllint --huge --xpath 'string(//h1)' index.html) == *"$text" ]]
    [[ $(xmllint --xpath 'string(/)' figure-tier0-pingpong-*.svg) == *"$text"* ]]
}

@test "without gnuplot the page has its tables, and the message names what is missing" {
    run -0 env PATH=/nonexistent "$LINKFIT" report "$RUN" -o report
    [[ $output == *"gnuplot is not on PATH"* ]]
    grep -q 'Nominal beside fitted' report/index.html
    [[ -s report/figure-step.gp ]]
}

#!/usr/bin/env bats
load common

NAME=ATLAS_800_A3_560T_128G_DIE_ROCE

# An mpirun that keeps its words and environment, and hands over the example run as each launch.
# It fails at the launch named in the file fail-at, and waits at the one named in wait-at.
fake_mpirun() {
    cat >mpirun <<END
#!/bin/bash
[[ \$1 != --version ]] || exec echo "mpirun (Open MPI) 4.1"
printf '%s\n' "\$@" >words
env >environment
while ((\$#)); do
    case \$1 in -o) output=\$2 ;; --launch) launch=\$2 ;; --first=*) cp "\${1#*=}" calls ;; esac
    shift
done
echo "\$launch" >>launched
[[ \$launch != "\$(cat fail-at 2>/dev/null)" ]] || exit 3
[[ \$launch != "\$(cat wait-at 2>/dev/null)" ]] || { touch waiting; exec sleep 100; }
awk -F, -v launch="\$launch" '/^(#|op,)/ || (/^pingpong/ && \$5 == launch)' "$ROOT/examples/run.csv" >"\$output"
END
    chmod +x mpirun
}

# bats test_tags=alone
@test "four ranks under Open MPI give a run, a stand-in profile, a step time and a report" {
    run -0 --separate-stderr "$LINKFIT" calibrate -np 4 --launches 2 --budget 6s --max-bytes 4M -o out
    [[ $output == *"stand-in measured on host memory"*"not measured: roce"* ]]
    [[ $output == *Qwen/Qwen3-32B*nominal*calibrated*Prefill*Decode*"linkfit profile install --force out/$NAME.json"*"narrow the answer most"* ]]
    [[ $(ls out) == "$NAME.json"$'\nreport\nrun.csv' ]]
    [[ $(jq -c '[.stand_in, .tiers[].source]' out/$NAME.json) == '[true,"nominal","measured","measured"]' ]]
    [[ $(awk -F, '/^pingpong/ { print $5 }' out/run.csv | sort -u | xargs) == "0 1" ]]
    grep -q 'data:image/svg' out/report/index.html

    cp out/run.csv before.csv
    run -2 "$LINKFIT" calibrate -np 4 -o out
    [[ $output == *--force* ]]
    cmp before.csv out/run.csv
}

# bats test_tags=slow,alone
@test "a named deployment's communication is measured, in under 50 lines" {
    local layout=(Qwen/Qwen3-1.7B --num-devices 2 --tp-size 2) step
    run -0 "$LINKFIT" calibrate -np 2 --launches 2 --budget 2s -o out --model "${layout[@]}"
    ((${#lines[@]} < 50))
    [[ $output != *Transport:* ]]
    for step in '2 --query-length 3500' '1 --query-length 4096 --correct all --compile' \
        '16 --query-length 1 --context-length 2000 --decode'; do
        # shellcheck disable=SC2086  # several words
        run -0 "$LINKFIT" simulate "${layout[@]}" --device out/$NAME.json --num-queries $step
        [[ $output == *'100.0% measured'* ]]
    done
}

@test "a deployment's calls and --verbose reach the bench, and a layout is checked first" {
    fake_mpirun
    run -2 "$LINKFIT" calibrate --mpirun ./mpirun -np 4 --num-devices 4 --tp-size 3 -o out
    run -2 "$LINKFIT" calibrate --mpirun ./mpirun -np 4
    [[ ! -e launched ]]
    echo 0 >fail-at
    run -3 "$LINKFIT" calibrate --mpirun ./mpirun -np 32 --model Qwen/Qwen3-235B-A22B --verbose -o out
    [[ $output == *'Launch 1 of 5'* ]]
    run -1 grep -x -- --quiet words
    # Attention stays within a server; the experts span both, and are also timed within one.
    [[ $(grep -E '^(all_reduce|dispatch),' calls | cut -d, -f1,2 | sort -u | xargs) == \
        'all_reduce,0-3 dispatch,0-15 dispatch,0-31' ]]
    grep -q '^matmul,.*,w8a8_dynamic,.*m=16 n=2304 k=4096 cold=1$' calls
    grep -q '^experts,.*,int8,.*rows=.* active=4 cold=1$' calls
}

@test "a job beyond the grid, an unknown model and a missing mpirun are refused before any launch" {
    fake_mpirun
    run -2 "$LINKFIT" calibrate --mpirun ./mpirun -np 33 -o out
    [[ $output == *"at most 32"* ]]
    run -2 "$LINKFIT" calibrate --mpirun ./mpirun --model Qwen/Qwen3-33B -o out
    run -3 "$LINKFIT" calibrate --mpirun no-such-mpirun -o out
    [[ $output == *openmpi-bin* && ! -e launched && ! -e out ]]
}

@test "remote ranks get the environment, and words stay words" {
    fake_mpirun
    # shellcheck disable=SC2016  # meant to stay as typed
    folder='a b`touch ran`;$(touch ran)'
    HCCL_BUFFSIZE=400 HCCL_IF_IP=192.0.2.1 "$LINKFIT" calibrate --mpirun ./mpirun --launches 2 \
        --budget 10s -o "$folder" --json -- --host 'a:16,b:16' >result.json
    [[ $(grep -A1 -x -- -x words) == *HCCL_BUFFSIZE* ]]
    run -1 grep -x -e HCCL_IF_IP -e -np words
    [[ $(grep -A1 -x -- --budget words | tail -n 1) == 5 ]]
    [[ -s $(jq -r .profile result.json) && ! -e ran ]]
    PATH=$BUILD:$PATH bash -c "$(jq -r .install result.json)"
    [[ ! -e ran ]]
}

@test "a failed launch keeps the rows so far, and --resume measures only the rest" {
    fake_mpirun
    echo 1 >fail-at
    run -3 "$LINKFIT" calibrate --mpirun ./mpirun --launches 3 -o out
    grep -qx '# finished: no' out/run.csv
    run -2 "$LINKFIT" calibrate --mpirun ./mpirun --launches 3 -o out
    [[ $output == *--resume* ]]
    rm fail-at
    run -2 "$LINKFIT" calibrate --mpirun ./mpirun --launches 3 -o out --resume --ops stream
    [[ $output == *"started with no such flag, and this command has --ops=stream"* ]]
    run -2 "$LINKFIT" calibrate --mpirun ./mpirun --launches 4 -o out --resume
    [[ $output == *"started with --launches=3, and this command has --launches=4"* ]]
    "$LINKFIT" calibrate --mpirun ./mpirun --launches 3 -o out --resume --bench-option=--deadline=3m
    [[ $(xargs <launched) == "0 1 1 2" ]]
    grep -qx '# finished: yes' out/run.csv
}

@test "SIGTERM reaches mpirun, and the rows so far are kept" {
    fake_mpirun
    echo 1 >wait-at
    "$LINKFIT" calibrate --mpirun ./mpirun -o out 3>&- &
    timeout 60 bash -c 'until [[ -e waiting ]]; do sleep 0.05; done'
    kill -TERM $!
    wait $! || ended=$?
    [[ $ended == 3 ]]
    grep -qx '# finished: no' out/run.csv
}

@test "without gnuplot the profile is still written" {
    fake_mpirun
    mkdir bin
    ln -s "$(command -v awk)" "$(command -v env)" "$(command -v cat)" bin
    run -0 env PATH="$PWD/bin" "$LINKFIT" calibrate --mpirun ./mpirun --launches 2 -o out
    [[ $output == *"gnuplot is not on PATH"* && -s out/$NAME.json ]]
}

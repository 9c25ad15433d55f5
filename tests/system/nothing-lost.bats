# No command loses a file, or passes a measurement off as something else.
load common

RUN=$ROOT/examples/run.csv

# usage: typed_run TRANSPORT
typed_run() {
    echo op,group,bytes,seconds,transport
    printf "pingpong,0 16,%s,$1\n" 64,1e-5 65536,1.4e-5 4194304,2.3e-4 67108864,3.5e-3
}

@test "a glob after -o does not cost the first run" {
    typed_run hccl | tee night1.csv night2.csv >kept
    run -2 "$LINKFIT" fit -o night*.csv
    [[ $output == *"night1.csv exists and is not a profile"*--force* ]]
    cmp night1.csv kept
    "$LINKFIT" fit -o night*.csv --force
    "$LINKFIT" fit night2.csv -o night1.csv
    run -2 "$LINKFIT" fit night2.csv -o ./night2.csv --force
    cmp night2.csv kept
}

@test "no output replaces a file of another kind" {
    typed_run hccl | tee run.csv kept other other.dat >/dev/null
    mkdir site
    cp kept site/index.html
    while read -ra words; do
        run -2 "$LINKFIT" "${words[@]}"
        [[ $output == *"exists and is not"* ]]
    done <<END
drift run.csv run.csv --junit other
drift run.csv run.csv --markdown other
profile derive TEST_DEVICE --name X -o other
profile export TEST_DEVICE --format msmodeling -o other
simulate Qwen3-32B --num-queries 1 --query-length 1 --chrome-trace-file other
validate $ROOT/examples/a3-serving.csv --fit -o other
validate $ROOT/examples/a3-serving.csv --figure other.svg
report run.csv -o site
END
    for file in other other.dat site/index.html; do
        cmp $file kept
    done
    echo '## My notes' >notes.md
    run -2 "$LINKFIT" drift run.csv run.csv --markdown notes.md
    run -2 "$LINKFIT" drift run.csv run.csv --junit new --markdown ./new
    [[ $output == *"name the same file"* ]]
}

@test "an output replaces what the same command wrote before" {
    typed_run hccl >run.csv
    for _ in 1 2; do
        "$LINKFIT" drift run.csv run.csv --junit d.xml --markdown d.md || (($? != 2))
        "$LINKFIT" profile derive TEST_DEVICE --name X -o x.json
        "$LINKFIT" profile export TEST_DEVICE --format msmodeling -o x.py
        "$LINKFIT" simulate Qwen3-32B --num-queries 1 --query-length 1 --chrome-trace-file t.json
        "$LINKFIT" validate "$ROOT/tests/data/serving/vllm.txt" --tp-size 4 --figure errors.svg
        "$LINKFIT" report run.csv -o site
    done
}

@test "a transport named only in its column is not taken for the device's own" {
    for transport in nccl mpi; do
        typed_run $transport >run.csv
        "$LINKFIT" fit run.csv -o profile.json
        jq -e .stand_in profile.json
        run -2 "$LINKFIT" profile install profile.json
    done
    typed_run hccl >run.csv
    "$LINKFIT" fit run.csv -o hccl.json
    "$LINKFIT" profile install hccl.json
    run "$LINKFIT" drift hccl.json profile.json --noise 1%
    ((status != 0)) && [[ $output == *hccl*mpi* ]]
}

@test "a closed pipe does not keep a file from being written" {
    typed_run hccl >run.csv
    mkfifo pipe
    # shellcheck disable=SC2094  # a pipe whose only reader has left
    exec {reader}<>pipe {writer}>pipe {reader}<&-
    "$LINKFIT" drift run.csv run.csv --junit d.xml >&$writer 2>&1 || (($? < 128))
    grep -q '</testsuite' d.xml
}

@test "a limit on file size gives a message, and leaves the old file and no other" {
    "$LINKFIT" profile derive TEST_DEVICE --name X -o out/profile.json
    cp out/profile.json kept
    limited() (ulimit -f 1 && "$@")
    run -3 limited "$LINKFIT" fit "$RUN" -o out/profile.json
    [[ $output == *"out/profile.json: not written"*"too large"* ]]
    run -3 limited "$LINKFIT" import "$RUN" -o out/run.csv
    cmp out/profile.json kept
    [[ $(ls -A out) == profile.json ]]
}

@test "a report names a run that it cannot fit, and gives each warning once" {
    for day in 1 2 3; do
        { echo "# warnings: ranks shared cores" && typed_run hccl; } >night$day.csv
    done
    typed_run hccl | sed -n 1,2p >short.csv
    run -0 "$LINKFIT" report night?.csv short.csv -o site
    [[ $output == *"warning: "*short.csv* ]]
    [[ $(grep -c 'ranks shared cores' <<<"$output") == 1 ]]
}

@test "a backslash stays a backslash, and a cell never becomes a formula" {
    { printf '%s\n' '# measured_on: LAB\node1' '# note: a,=1+1' && typed_run '=cmd()'; } >typed.csv
    "$LINKFIT" import typed.csv -o run.csv
    grep -qxF '# measured_on: LAB\node1' run.csv
    run -1 grep -E '(^|,)"?=' run.csv
    "$LINKFIT" fit run.csv -o profile.json
    jq -e '.measured_on == "LAB\\node1"' profile.json
    grep -qF '"a,=1+1"' profile.json
    grep -qF '"=cmd()"' profile.json
    "$LINKFIT" import run.csv -o again.csv
    cmp run.csv again.csv
}

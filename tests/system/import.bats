load common

LOGS=$ROOT/tests/logs

@test "import writes a run that reads back unchanged" {
    run -0 "$LINKFIT" import "$LOGS/nccl-tests.log" -o run.csv
    [[ $output == *"Example GPU (nccl-tests)"* ]]
    grep -q '^all_gather,0-3,256,2.025e-05,0,nccl,back_to_back,' run.csv
    "$LINKFIT" import run.csv -o again.csv
    cmp run.csv again.csv
}

@test "import says when the log is a stand-in" {
    run -0 "$LINKFIT" import "$LOGS/perftest.log" --nodes 2 -o run.csv
    [[ $output == *stand-in* ]]
    "$LINKFIT" import "$LOGS/osu.log" --ranks 4 --nodes 2 -o osu.csv --json >result.json
    jq -e '.stand_in and .rows == 3 and .sweeps[0].op == "all_to_all"' result.json
}

@test "import asks for what the log lacks, and writes nothing" {
    run -2 "$LINKFIT" import "$LOGS/hccl_test.log" -o run.csv
    [[ $output == *"hccl_test.log:2: "*"--op and --ranks"* ]]
    [[ ! -e run.csv ]]
}

@test "import replaces a run only with --force, and never an input" {
    cp "$LOGS/nccl-tests.log" log
    echo precious >run.csv
    run -2 "$LINKFIT" import log -o run.csv
    [[ $(<run.csv) == precious ]]
    "$LINKFIT" import log -o run.csv --force
    run -2 "$LINKFIT" import log -o ./log --force
    cmp log "$LOGS/nccl-tests.log"
}

@test "import reads UTF-16 and a pipe" {
    "$LINKFIT" import "$LOGS/nccl-tests.log" -o plain.csv
    sed 's/$/\r/' "$LOGS/nccl-tests.log" | iconv -t UTF-16 >windows.log
    "$LINKFIT" import windows.log -o windows.csv
    "$LINKFIT" import <(cat "$LOGS/nccl-tests.log") -o piped.csv
    diff <(grep -v '^#' plain.csv) <(grep -v '^#' windows.csv)
    diff <(grep -v '^#' plain.csv) <(grep -v '^#' piped.csv)
}

@test "a pair of unknown nodes is imported, but fitted only once they are given" {
    "$LINKFIT" import "$LOGS/netpipe.log" -o run.csv
    run -2 "$LINKFIT" fit run.csv -o profile.json
    [[ $output == *"--nodes 1 or --nodes 2"* ]]
    "$LINKFIT" fit run.csv --nodes 2 -o profile.json --json >fit.json
    jq -e '[.tiers[].source] == ["measured", "nominal", "nominal"]' fit.json
}

@test "a flag may serve one log and contradict another" {
    run -0 "$LINKFIT" import "$LOGS/hccl_test.log" "$LOGS/nccl-tests.log" \
        --op all_reduce --ranks 16 --nodes 2 -o run.csv
    [[ $output == *"used only for the logs that need it"* ]]
    [[ $(grep -c '^all_reduce,0-15,' run.csv) == 3 && $(grep -c '^all_gather,0-3,' run.csv) == 3 ]]
}

@test "every public log is read right" {
    need_shared
    LINKFIT=$LINKFIT "$SHARED/score" import
}

@test "a folder imports in one command, and a bad log in it is named and left out" {
    mkdir logs
    for name in all_reduce all_gather alltoall; do
        cp "$LOGS/hccl_test.log" logs/$name.log
    done
    { head -n 1 "$LOGS/hccl_test.log" && echo "return err, retcode: 9"; } >logs/broadcast.log
    printf '\0\1' >logs/core
    run -0 --separate-stderr "$LINKFIT" import logs --ranks 16 --nodes 1 -o run.csv --json
    # shellcheck disable=SC2154  # set by run
    [[ $stderr == *"broadcast.log:2: "*"retcode: 9"* && $stderr == *"taken from the file's name"* ]]
    jq -e '[.sweeps[].op] == ["all_gather", "all_reduce", "all_to_all"]
        and .left_out == ["broadcast.log", "core"]' <<<"$output"

    run -2 "$LINKFIT" import logs "$LOGS/nccl-tests.log" -o more.csv
    [[ $output == *"4 logs cannot be read"*"give --ranks"* && ! -e more.csv ]]
    run -2 "$LINKFIT" import "$LOGS/nccl-tests.log" absent.log -o more.csv
}

@test "every kind of input may come from a pipe" {
    local run=$ROOT/examples/run.csv
    "$LINKFIT" import <(cat "$run") -o piped.csv
    "$LINKFIT" import "$run" -o plain.csv
    cmp piped.csv plain.csv
    "$LINKFIT" import - -o json.csv < <(cat "$LOGS/nccl-tests.json")
    "$LINKFIT" import - -o table.csv < <(cat "$LOGS/aiconfigurator.csv")
    "$LINKFIT" profile show TEST_DEVICE --json | "$LINKFIT" profile show -
    "$LINKFIT" validate - --tp-size 4 < <(cat "$ROOT/tests/data/serving/vllm.txt")
}

@test "every input that was once misread is read right" {
    need_shared
    LINKFIT=$LINKFIT "$SHARED/score" cases
}

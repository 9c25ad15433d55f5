#!/usr/bin/env bats
# What `plan` proposes can start, and its commands say what it planned.
# shellcheck disable=SC2016  # jq and the recorder have variables of their own
load common

RAILS=$ROOT/examples/fabrics/roce-1to1.json
POD=ATLAS_800_A3_560T_128G_DIE

# The engines' rules, stated apart from linkfit's table. A server has 16 dies.
RULES='
def pools: if .disaggregated then .prefill, .decode else .decode end;
def placeable: .devices <= 16 or .devices % 16 == 0;
def whole_experts: .ep == 1 or (.ep == .tp * .dp and $experts % .ep == 0);
def vllm: .mtp_tokens <= 15
    and all(pools; ($roce and $experts > 0 and .devices > 16 and .pp > 1 and .dp > 1) | not)
    and ((.disaggregated | not) or (.decode.pp == 1 and .prefill.tp % .decode.tp == 0));
def sglang: (.mtp_tokens == 0 or .decode.pp == 1)
    and (.decode.pp == 1 or .decode.pp == .prefill.pp);
.engine as $engine | .devices as $devices | (.front | length > 0) and all(.best, .front[];
    .devices_used <= $devices and all(pools; placeable and whole_experts)
    and if $engine == "sglang" then sglang else vllm end)'

# usage: obeys MODEL EXPERTS DEVICES PROFILE
obeys() {
    local engine roce=true
    [[ $4 != "$POD" ]] || roce=false
    for engine in vllm-ascend sglang; do
        "$LINKFIT" plan "$1" --num-devices "$3" --device "$4" --engine $engine --output-length 256 \
            --tpot-limit 100ms --json | jq -e --argjson experts "$2" --argjson roce $roce "$RULES"
    done
}

# usage: run_commands PLAN-ARGUMENTS...
# Runs the plan's commands with programs that only record how they were called, into calls.json.
run_commands() {
    "$LINKFIT" plan "$@" --output-length 64 --json >plan.json
    mkdir -p programs
    for program in vllm python3 linkfit; do
        printf '#!/bin/sh\nprintf "%%s\\n" "$@" | jq -Rn %s\n' \
            "'[inputs] as \$words | {\$words, env: env, line: (\$words | join(\" \"))}'" >programs/$program
        chmod +x programs/$program
    done
    jq -r '.best.commands[].command' plan.json |
        PATH=$PWD/programs:$PATH NIC=eth0 SERVER0=a SERVER1=b SERVER2=c SERVER3=d sh -e |
        jq -s --slurpfile plan plan.json '[., $plan[0].best.commands] | transpose | map(add)' >calls.json
}

# usage: calls JQ-TEST      `flag(NAME)` is the word after that flag.
calls() {
    jq -e --slurpfile plan plan.json '$plan[0].best as $best |
        def flag($name): (.words | index($name)) as $at | if $at then .words[$at + 1] else null end;
        def role($name): map(select(.role == $name));'"$1" calls.json
}

@test "every plan on the front obeys its engine's rules" {
    obeys DeepSeek-V3.1 256 64 "$RAILS"
    obeys Qwen3-32B 0 32 "$RAILS"
}

# bats test_tags=slow
@test "so it does for five models on three sizes of cluster and two fabrics" {
    for model in DeepSeek-V3.1:256 Kimi-K2-Instruct:384 Qwen3-235B-A22B:128 Qwen3-32B:0 \
        Qwen3-30B-A3B:128; do
        for devices in 32 64 128; do
            obeys "${model%:*}" "${model#*:}" $devices "$RAILS"
            obeys "${model%:*}" "${model#*:}" $devices $POD
        done
    done
}

@test "the statement of the rules rejects a plan that was made without them" {
    "$LINKFIT" plan DeepSeek-V3.1 --num-devices 32 --replica-devices 32 --pp-size 2 --tp-size 4 \
        --output-length 64 --engine any --json >plan.json
    run -1 jq -e --argjson experts 256 --argjson roce true "$RULES" plan.json
}

@test "vllm-ascend: separate pools over RoCE, each on two servers" {
    run_commands deepseek-v3.1 --device "$RAILS" --num-devices 64 --pools apart \
        --replica-devices 32 --tp-size 4 --pp-size 1 --ep-size 32 --num-mtp-tokens 2
    calls 'map(.role) == ["prefill", "prefill", "decode", "decode", "proxy", "benchmark", "validate"]'
    calls '.[:4] | map(.env.HCCL_IF_IP) == ["c", "d", "a", "b"] and
        map(.env.HCCL_LOGIC_SUPERPOD_ID) == ["2", "3", "0", "1"] and
        map(flag("--data-parallel-address")) == ["c", "c", "a", "a"] and
        map(flag("--data-parallel-start-rank")) == [null, "4", null, "4"] and
        map(.line | contains("--headless")) == [false, true, false, true] and
        map(flag("--speculative-config") | fromjson.num_speculative_tokens) == [1, 1, 2, 2] and
        map(flag("--kv-transfer-config") | fromjson.kv_role[3:]) == ["producer", "producer", "consumer", "consumer"]'
    calls 'all(.[:4][]; .words[1] == "deepseek-ai/DeepSeek-V3.1" and
        (.line | contains("--tensor-parallel-size 4 --data-parallel-size 8 --enable-expert-parallel")) and
        flag("--data-parallel-size-local") == "4" and (flag("--max-num-seqs") | tonumber) >= $best.decode.batch and
        (flag("--additional-config") | fromjson.enable_mc2_hierarchy_comm) and
        (flag("--kv-transfer-config") | fromjson.kv_connector_extra_config.decode) == {dp_size: 8, tp_size: 4, pp_size: 1})'
    calls '.[4].line | endswith("-hosts c --prefiller-ports 8100 --decoder-hosts a --decoder-ports 8100")'
    calls '.[5] | flag("--base-url") == "http://a:8000" and flag("--result-filename") == "plan-result.json"'
}

@test "vllm-ascend: a pipeline over two servers" {
    run_commands deepseek-v3.1 --num-devices 32 --tp-size 16 --pp-size 2 --num-mtp-tokens 0
    calls 'role("serve") | map(flag("--node-rank")) == ["0", "1"] and
        all(.[]; flag("--nnodes") == "2" and flag("--master-addr") == "a" and flag("--pipeline-parallel-size") == "2")'
    calls 'role("proxy") == [] and (role("benchmark")[0] | flag("--base-url")) == "http://a:8100"'
}

@test "replicas that share a server have their own dies and ports" {
    run_commands qwen3-32b --num-devices 32 --replica-devices 6 --pools together
    calls 'role("serve") | map(.server) == [0, 0, 1, 1] and
        map(.env.ASCEND_RT_VISIBLE_DEVICES)[2:] == ["0,1,2,3,4,5", "6,7,8,9,10,11"] and
        (map([flag("--host"), flag("--port")]) | unique | length) == 4'
}

@test "SGLang's sizes and limits are those of all data-parallel ranks together" {
    run_commands deepseek-v3.1 --engine sglang --device $POD --num-devices 64 --pools apart \
        --replica-devices 32 --tp-size 4 --pp-size 1 --ep-size 32 --num-mtp-tokens 2
    calls '($best.serving_args | {words: .} | flag("--max-num-seqs") | tonumber) as $sequences |
        all(.[:4][]; flag("--tp-size") == "32" and flag("--dp-size") == "8" and
        (flag("--max-running-requests") | tonumber) == 8 * $sequences and
        flag("--chunked-prefill-size") == "65536" and flag("--speculative-num-draft-tokens") == "3" and
        .env.ASCEND_MF_STORE_URL == "tcp://c:24669" and flag("--disaggregation-mode") == .role)'
    calls '.[:4] | map(flag("--deepep-mode")) == ["normal", "normal", "low_latency", "low_latency"] and
        map(flag("--dist-init-addr")) == ["c:5000", "c:5000", "a:5000", "a:5000"]'
    calls '.[4].line | endswith("--pd-disaggregation --prefill http://c:8100 9000 --decode http://a:8100")'
}

@test "the token budget is one that the engine accepts" {
    run_commands qwen3-8b --num-devices 1 --input-length 32 --max-batched-tokens 64
    calls '.[0] | flag("--max-num-seqs") == "64" and flag("--max-num-batched-tokens") == "64"'
    run_commands qwen3-8b --num-devices 2 --input-length 1000 --pools apart --engine sglang
    calls '.[0] | (flag("--max-prefill-tokens") | tonumber) as $budget | $budget % 128 != 0 and
        (flag("--chunked-prefill-size") | tonumber | . % 128 == 0 and . - $budget < 128 and . > $budget)'
}

@test "a plan says that its commands leave the KV cache's type to the weights" {
    run -0 "$LINKFIT" plan qwen3-8b --num-devices 1 --output-length 64 --quantize-attention-action INT8
    [[ $output == *"needs an INT8 KV cache"* ]]
}

@test "names and paths stay text in the commands" {
    name='it'\''s "$(touch ran)" `touch ran`; a model'
    mkdir "$name"
    cp "$ROOT/tests/data/models/qwen2_small/config.json" "$name/config.json"
    "$LINKFIT" profile show $POD --json >"$name.json"
    run_commands "$name/config.json" --device "$name.json" --num-devices 2 --tp-size 2
    [[ ! -e ran ]]
    [[ $(calls '.[0].words[1]' | jq -r .) == "$name" ]]
    [[ $(calls '.[-1] | flag("--device")' | jq -r .) == "$name.json" ]]
}

@test "the validate line takes the benchmark's result, and finds the plan's figures" {
    "$LINKFIT" plan deepseek-v3.1 --num-devices 32 --pools apart --load 3 --output-length 256 \
        --num-mtp-tokens 1 --json >plan.json
    jq '.best | {backend: "openai", model_id: "DeepSeek-V3.1", request_rate: 3, burstiness: 1,
        max_concurrency: null, num_prompts: 3000, completed: 3000, duration: 1010,
        total_input_tokens: (3000 * 2048), total_output_tokens: (3000 * 256),
        mean_ttft_ms: (1000 * .mean_ttft_s), mean_tpot_ms: (1000 * .mean_tpot_s)}' \
        plan.json >plan-result.json
    PATH=$BUILD:$PATH sh -c "$(jq -r '.best.commands[-1].command' plan.json) --json" >validated.json
    jq -e '[.. | .error? | numbers] | length == 2 and all(fabs < 0.03)' validated.json
}

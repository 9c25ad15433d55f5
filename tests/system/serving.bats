load common

# usage: serve [serving's flags]
serve() {
    "$LINKFIT" serving Qwen3-32B --tp-size 4 --device ATLAS_800_A3_560T_128G_DIE "$@"
}
LENGTHS=(--input-length 2048 --output-length 128)

@test "serving gives the keys of vllm bench serve, and they hold together" {
    serve "${LENGTHS[@]}" --replicas 2 --request-rate 4 --num-prompts 200 --percentile 75,99.9 \
        --json >result.json
    jq -e '.completed == 200 and .duration > 50 and (.overloaded | not) and .simulated and
        (.request_throughput * .duration - 200 | fabs) < 1e-6 and
        (.output_throughput / .request_throughput - 128 | fabs) < 1e-6 and
        (.mean_ttft_ms + 127 * .mean_tpot_ms - .mean_e2el_ms | fabs) < 1e-6 and
        .median_ttft_ms <= .p75_ttft_ms and .p75_ttft_ms < .p99_ttft_ms and
        .p99_ttft_ms < .["p99.9_ttft_ms"] and .median_itl_ms < .mean_tpot_ms and
        .p99_itl_ms > .p99_tpot_ms' result.json
}

@test "a seed fixes the result" {
    flags=("${LENGTHS[@]}" --request-rate 2 --random-range-ratio 0.5 --num-prompts 50 --json)
    diff <(serve "${flags[@]}" --seed 7) <(serve "${flags[@]}" --seed 7)
    [[ $(serve "${flags[@]}" --seed 7 | jq .mean_ttft_ms) != "$(serve "${flags[@]}" | jq .mean_ttft_ms)" ]]
}

@test "serving says when the load is too much, and what the figures rest on" {
    run -0 serve "${LENGTHS[@]}" --request-rate 50 --num-prompts 100
    [[ ${lines[0]} == Simulated:* && ${lines[1]} == "Overloaded: 50 requests a second is more"* ]]
    [[ $output == *"nominal (datasheet figures)"*"no fitted engine costs"* ]]
    run -0 serve "${LENGTHS[@]}" --request-rate 1 --num-prompts 100
    [[ ${lines[1]} == "The load is "*"% of what the deployment can serve"* ]]
}

@test "a trace is replayed with its prefixes, and drawn" {
    for second in 0 5 10 15; do
        echo "{\"timestamp\": ${second}000, \"input_length\": 2048, \"output_length\": 9," \
            "\"hash_ids\": [1, 2, 3, $((second + 4))]}"
    done | sed 's/: 0000/: 0/' >"it's.jsonl"
    serve --trace "it's.jsonl" --figure run.svg --json >result.json
    jq -e '.completed == 4 and .duration > 15 and .duration < 16 and .prefix_hit_rate == 9 / 16' result.json
    grep -q 'Simulated: Qwen/Qwen3-32B' run.svg
    run -2 serve --trace "it's.jsonl" --input-length 5
    [[ $output == *"rules out --input-length"* ]]
}

@test "a repeated trace keeps the prefixes that its requests share, as new text" {
    for second in 1 6; do
        echo "{\"timestamp\": ${second}000, \"input_length\": 2048, \"output_length\": 9," \
            "\"hash_ids\": [1, 2, 3, $((second + 4))]}"
    done >trace.jsonl
    serve --trace trace.jsonl --num-prompts 20 --json | jq -e '.prefix_hit_rate == 3 / 8'
}

@test "a trace with one time gives the lengths, and the rate gives the arrivals" {
    printf 'timestamp,input_length,output_length\n0,2048,128\n0,2048,128\n' >trace.csv
    flags=(--request-rate 2 --num-prompts 50 --json)
    diff <(serve --trace trace.csv "${flags[@]}" | jq .duration,.mean_ttft_ms) \
        <(serve "${LENGTHS[@]}" "${flags[@]}" | jq .duration,.mean_ttft_ms)
}

@test "serving warns of a closed loop, a client limit that binds, and an overlong request" {
    run -0 serve "${LENGTHS[@]}" --num-prompts 20 --max-concurrency 4
    [[ $output == *"wrong severalfold"* && $output != *"held requests back"* ]]
    run -0 serve "${LENGTHS[@]}" --num-prompts 20 --max-concurrency 1 --request-rate 2
    [[ $output != *"wrong severalfold"* && $output == *"held requests back"* ]]
    run -0 serve "${LENGTHS[@]}" --num-prompts 20 --max-concurrency 20 --request-rate 2
    [[ $output != *"held requests back"* && $output != *positions* ]]
    run -0 serve --input-length 50000 --output-length 2 --num-prompts 1
    [[ $output == *"longer than the 40960 positions"* && $output != *severalfold* ]]
}

@test "separate pools keep prefills out of the gaps between tokens" {
    flags=("${LENGTHS[@]}" --request-rate 3 --num-prompts 100 --json)
    together=$(serve "${flags[@]}" --replicas 2 | jq .p99_itl_ms)
    serve "${flags[@]}" --prefill-devices 4 | jq -e ".devices == 8 and .p99_itl_ms < $together / 4"
}

@test "serving refuses what it cannot simulate, by name" {
    run -2 serve
    [[ $output == *"give --input-length and --output-length, or --trace"* ]]
    run -2 serve "${LENGTHS[@]}" --request-rate 0
    [[ $output == *"--request-rate: '0' is neither"* ]]
    run -2 serve "${LENGTHS[@]}" --num-mtp-tokens 2
    [[ $output == *"--draft eagle3"* ]]
    run -2 serve --input-length 5000000 --output-length 1
    [[ $output == *"does not fit"* ]]
    run -2 serve "${LENGTHS[@]}" --prefill-devices 4096
    run -2 serve "${LENGTHS[@]}" --replicas 999999
    [[ $output == *"16384 devices at most"* ]]
    run -2 serve "${LENGTHS[@]}" --percentile 101
}

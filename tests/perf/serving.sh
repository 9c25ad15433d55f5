#!/bin/bash
# The CPU time of `linkfit serving` as a whole process: an hour of traffic, and ten hours of it.
# ROUNDS sets how often each is taken; the fastest counts.
set -euo pipefail
export LC_ALL=C

linkfit=${BUILD:-$(dirname "$0")/../../build}/linkfit
rounds=${ROUNDS:-3}
status=0

# usage: cpu_seconds REQUESTS PROFILE [FLAG...]
cpu_seconds() {
    local round TIMEFORMAT='%3U + %3S'
    for ((round = 0; round < rounds; round++)); do
        jq -n "$({ time "$linkfit" serving Qwen3-32B --tp-size 4 --replicas 4 --request-rate 4 \
            --input-length 2048 --output-length 512 --num-prompts "$1" --device "${@:2}" \
            &>/dev/null; } 2>&1)"
    done | jq -s 'min * 1000 | round / 1000'
}

echo "Qwen3-32B on four replicas of tp 4; 4 requests a second, 2048 tokens in and 512 out"
for profile in ATLAS_800_A3_560T_128G_DIE{,_MEASURED}; do
    for spread in 0 0.5; do
        hour=$(cpu_seconds 14400 "$profile" --random-range-ratio $spread)
        ten=$(cpu_seconds 144000 "$profile" --random-range-ratio $spread)
        echo "  $profile, lengths spread by $spread: an hour in $hour s (target: under 1);" \
            "ten take $(jq -n "$ten / $hour * 10 | round / 10") times as long (target: 12 at most)"
        if ! jq -en "$hour < 1 and $ten <= 12 * $hour" >/dev/null; then
            echo "  MISSED"
            status=1
        fi
    done
done
exit "$status"

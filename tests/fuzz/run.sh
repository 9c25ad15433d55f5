#!/bin/bash
# usage: run.sh HARNESS      Run through `make fuzz`.
# The harness starts from its seeds alone and makes RUNS inputs from SEED, so that a failure can
# be had again. An input that fails is kept beside the harness; give it to the harness to replay.
set -euo pipefail

harness=$1
name=${harness##*/fuzz_}
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export TMPDIR=$scratch XDG_DATA_HOME=/nonexistent G_SLICE=always-malloc G_DEBUG=fatal-warnings
export UBSAN_OPTIONS=print_stacktrace=1

mkdir "$scratch/corpus"
if ! "$harness" -seed="${SEED:-1}" -runs="${RUNS:-5000}" -reload=0 -timeout=60 -max_len=8192 \
    -malloc_limit_mb=256 -artifact_prefix="$harness-" "$scratch/corpus" \
    "${BASH_SOURCE[0]%/*}/seeds/$name" </dev/null 2>"$scratch/report"; then
    grep -vE '^(#[0-9]|INFO|\s+NEW_FUNC)' "$scratch/report" >&2
    echo "not ok - $name"
    exit 1
fi
echo "ok - $name: $(grep -oE '^#[0-9]+\sDONE +cov: [0-9]+' "$scratch/report" |
    awk '{ print substr($1, 2) " inputs, " $4 " edges" }')"

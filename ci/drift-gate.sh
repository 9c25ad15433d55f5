#!/bin/bash
# Measure a cluster and compare it with a committed baseline. docs/drift.md shows it in a pipeline.
set -euo pipefail

usage() {
    cat <<'END'
usage: drift-gate.sh check|measure|accept [options] [-- OPTIONS]
  check      measure, and compare with the baseline, which stays as it is
  measure    measure only
  accept     make the last measurement the baseline; review and commit it

  -b FILE    the baseline (default linkfit-baseline.json)
  -o DIR     where the measurement, drift.md, drift.xml and drift.json go (default drift-results)
  -n COUNT   launches (default 5)
  -t PERCENT the smallest change that matters (default 5%)
  -m MODEL   the model whose step time is simulated
  -c COMMAND measure with this, and not with `linkfit calibrate`. Bash runs it once a launch; it
             writes a run or a log to "$RUN", and $LAUNCH counts from 0
OPTIONS go to `linkfit calibrate`, or with -c to `linkfit fit`. $LINKFIT names the program.
exit: 0 stable; 1 drift; 2 bad usage or input; 3 the measurement failed; 4 inconclusive
END
}

fail() {
    echo "drift-gate: $2" >&2
    exit "$1"
}

measure_with_calibrate() {
    "$linkfit" calibrate --launches "$launches" --force -o "$results/measurement" "$@" >&2 ||
        fail 3 "linkfit calibrate failed with status $?"
    local profiles=("$results"/measurement/*.json)
    cp "${profiles[0]}" "$current" || fail 3 "linkfit calibrate left no profile"
}

measure_with_command() {
    local launch runs=()
    for ((launch = 0; launch < launches; launch++)); do
        runs+=("$results/measurement/launch-$launch.csv")
        RUN=${runs[launch]} LAUNCH=$launch bash -euo pipefail -c "$command" >&2 ||
            fail 3 "launch $launch failed with status $?"
    done
    "$linkfit" fit "${runs[@]}" -o "$current" "$@" >&2 || fail 3 "the measurement cannot be fitted"
}

# Nothing of an earlier measurement may stay, or a failed one could pass in its name.
measure() {
    if [[ -e $results/measurement && ! -e $results/measurement/.drift-gate ]]; then
        fail 2 "$results/measurement is not this script's to replace; choose another -o"
    fi
    rm -rf "$results/measurement" "$current" "$results"/drift.{md,xml,json}
    { mkdir -p "$results/measurement" && touch "$results/measurement/.drift-gate"; } ||
        fail 2 "cannot write to $results"
    if [[ -n $command ]]; then
        measure_with_command "$@"
    else
        measure_with_calibrate "$@"
    fi
}

check() {
    [[ -f $baseline ]] || fail 2 "there is no baseline at $baseline; run 'measure', then 'accept'"
    # Finds a bad baseline, threshold or model now, and not after the measurement.
    local status=0
    "$linkfit" drift "$baseline" "$baseline" "${judging[@]}" >/dev/null || status=$?
    ((status != 2)) || exit 2

    measure "$@"
    status=0
    "$linkfit" drift "$baseline" "$current" "${judging[@]}" --json >"$results/drift.json" || true
    "$linkfit" drift "$baseline" "$current" "${judging[@]}" \
        --markdown "$results/drift.md" --junit "$results/drift.xml" || status=$?
    if [[ -n ${GITHUB_STEP_SUMMARY:-} && -f $results/drift.md ]]; then
        cat "$results/drift.md" >>"$GITHUB_STEP_SUMMARY" || true
    fi
    return "$status"
}

accept() {
    [[ -f $current ]] || fail 2 "there is no measurement in $results; run 'measure' or 'check' first"
    [[ ! -d $baseline ]] || fail 2 "$baseline is a folder"
    { mkdir -p "$(dirname "$baseline")" && cp "$current" "$baseline.new" &&
        mv "$baseline.new" "$baseline"; } || fail 2 "cannot write $baseline"
    echo "The baseline $baseline now holds the measurement in $results. Review and commit it."
}

action=${1:-}
case $action in
    check | measure | accept) shift ;;
    -h | --help) usage; exit 0 ;;
    *) usage >&2; exit 2 ;;
esac

baseline=linkfit-baseline.json results=drift-results launches=5 command='' judging=()
while getopts b:o:n:t:m:c:h option; do
    case $option in
        b) baseline=$OPTARG ;;
        o) results=$OPTARG ;;
        n) launches=$OPTARG ;;
        t) judging+=(--threshold "$OPTARG") ;;
        m) judging+=(--model "$OPTARG") ;;
        c) command=$OPTARG ;;
        h) usage; exit 0 ;;
        *) usage >&2; exit 2 ;;
    esac
done
shift $((OPTIND - 1))
[[ $launches =~ ^[1-9][0-9]{0,3}$ ]] || fail 2 "-n takes a count of launches, not '$launches'"
[[ -n $baseline && -n $results ]] || fail 2 "-b and -o each take a path"

baseline=$(realpath -m -- "$baseline") results=$(realpath -m -- "$results")
current=$results/current.json
case $baseline in
    "$current" | "$results"/measurement/* | "$results"/drift.*)
        fail 2 "each measurement would replace the baseline $baseline; keep it outside $results" ;;
esac

built=$(dirname "$(realpath "${BASH_SOURCE[0]}")")/../build/linkfit
linkfit=${LINKFIT:-$(command -v linkfit || echo "$built")}
command -v "$linkfit" >/dev/null || fail 2 "cannot find linkfit; build or install it, or set LINKFIT"

"$action" "$@"

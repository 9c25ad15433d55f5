#!/bin/bash
# usage: run-tests.sh UNIT-TEST...      Run through `make test`.
# Runs the unit tests, then the system tests, and ends with one count of them all.
set -uo pipefail

log=$(mktemp)
trap 'rm -f "$log"' EXIT
export XDG_DATA_HOME=/nonexistent G_SLICE=always-malloc

status=0
for program; do
    echo "# $program"
    CMOCKA_MESSAGE_OUTPUT=TAP "$program" || { status=1; echo "not ok - $program ended badly"; }
done > >(tee "$log") 2>&1
wait $!
bats --tap --timing --print-output-on-failure tests/system | tee -a "$log" || status=1

skipped=$(grep -ciE '^(not )?ok .*# skip' "$log")
failed=$(grep -E '^not ok ' "$log" | grep -civ '# skip')
passed=$(grep -E '^ok ' "$log" | grep -civ '# skip')
echo "$passed passed, $failed failed, $skipped skipped"
((status == 0 && failed == 0))

#!/bin/bash
# How often `linkfit drift` and `linkfit links` are right, on seeded samples of known truth. The
# tables in docs/drift.md and docs/links.md come from here. TRIALS sets the trials of each figure.
set -euo pipefail

study=${BUILD:-$(dirname "$0")/../../build}/verdict-study
trials=${TRIALS:-300}

status=0
echo "$trials trials for each figure"
for verdict in drift links; do
    echo
    "$study" "$verdict" "$trials" || status=1
done
exit "$status"

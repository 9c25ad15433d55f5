#!/bin/bash
# How often `linkfit drift`, `links`, `history` and `check` are right, on seeded samples of known
# truth. TRIALS sets the trials of each figure.
set -euo pipefail

study=${BUILD:-$(dirname "$0")/../../build}/verdict-study
trials=${TRIALS:-300}

status=0
echo "$trials trials for each figure"
for verdict in drift links history; do
    echo
    "$study" "$verdict" "$trials" || status=1
done
exit "$status"

#!/bin/bash
# Builds the bench against MPICH, and calibrates this machine with it.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/../.."

ci/project/install-packages.sh core bench mpich test
build=build/mpich
# Only the bench knows MPI, so the rest is the main build's. linkfit starts the bench beside it.
make build/linkfit
make BUILD=$build WERROR=1 MPICC=mpicc.mpich LIBRARY=build/liblinkfit.a -o build/liblinkfit.a \
    $build/linkfit-bench
cp build/linkfit $build/
# Two ranks, since MPICH spins while it waits.
UCX_TLS=self,sm "$build/linkfit" calibrate --mpirun mpirun.mpich -np 2 --launches 2 --budget 6s \
    --max-bytes 4M --force -o "$build/run" --json >"$build/result.json"
grep -q '^# version.*MPICH' "$build/run/run.csv"
jq -e '.stand_in and .tiers[2].source == "measured"' "$build/result.json" >/dev/null
echo "MPICH: built, and calibrated with"

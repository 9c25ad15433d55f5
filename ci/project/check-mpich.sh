#!/bin/bash
# Builds the bench against MPICH, and calibrates this machine with it.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/../.."

ci/project/install-packages.sh mpich test
build=build/mpich
make BUILD=$build WERROR=1 MPICC=mpicc.mpich all
# Two ranks, since MPICH spins while it waits.
UCX_TLS=self,sm "$build/linkfit" calibrate --mpirun mpirun.mpich -np 2 --launches 2 --budget 6s \
    --max-bytes 4M --force -o "$build/run" --json >"$build/result.json"
grep -q '^# version.*MPICH' "$build/run/run.csv"
jq -e '.stand_in and .tiers[2].source == "measured"' "$build/result.json" >/dev/null
echo "MPICH: built, and calibrated with"

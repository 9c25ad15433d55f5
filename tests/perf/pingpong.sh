#!/bin/bash
# Ping-pong between two ranks of this host, beside NetPIPE and, where they are on PATH, OSU and
# IMB. The tools take turns, RUNS times (default 5; NetPIPE needs about 45 s a turn).
#   1. At 8 B, 64 KiB and 4 MiB the bench is within 5% of the best peer, or inside its spread.
#   2. Its curve is as repeatable as NetPIPE's, in at most a fifth of NetPIPE's time.
# shellcheck disable=SC2317  # the curve_* functions are called by name
set -euo pipefail
export LC_ALL=C OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
bench=$(realpath "${BUILD:-build}/linkfit-bench")
runs=${RUNS:-5}
largest=$((4 << 20))
launch=(mpirun -np 2 --bind-to core)

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

# From lines "KEY... VALUE" to lines "KEY... MEDIAN LOWEST HIGHEST".
summarise() {
    awk '{value = $NF; $NF = ""; print $0 "\t" value}' | sort -t $'\t' -k1,1 -k2,2g | awk -F '\t' '
        function flush() { if (n) print key (v[int((n + 1) / 2)] + v[int(n / 2) + 1]) / 2, v[1], v[n] }
        $1 != key { flush(); key = $1; n = 0 }
        { v[++n] = $2 }
        END { flush() }'
}

# Each prints lines "BYTES MICROSECONDS", one way.
curve_linkfit() {
    "${launch[@]}" "$bench" --transport mpi --ops pingpong --max-bytes "$largest" --budget 6s \
        --rounds 200 --precision 0.5% --seed "$run" --force -o run.csv >/dev/null
    awk -F, '$1 == "pingpong" {print $3, $4 * 1e6}' run.csv | summarise | cut -d' ' -f1,2
}

# Its time column has too few digits, and its "Mbps" are 2^20 bits a second.
curve_NetPIPE() {
    "${launch[@]}" NPopenmpi -u "$largest" -o np.out >/dev/null 2>&1
    awk '{print $1, $1 * 8 / ($2 * 2 ^ 20) * 1e6}' np.out
}

curve_OSU() {
    "${launch[@]}" osu_latency | awk '$1 ~ /^[0-9]+$/ {print $1, $2}'
}

curve_IMB() {
    "${launch[@]}" IMB-MPI1 PingPong | awk '$1 ~ /^[0-9]+$/ && NF == 4 {print $1, $3}'
}

tools=(linkfit NetPIPE)
if command -v osu_latency >/dev/null; then tools+=(OSU); fi
if command -v IMB-MPI1 >/dev/null; then tools+=(IMB); fi

for ((run = 1; run <= runs; run++)); do
    for tool in "${tools[@]}"; do
        began=$EPOCHREALTIME
        "curve_$tool" | sed "s/^/$tool /" >>curves
        echo "$tool $began $EPOCHREALTIME" | awk '{print $1, $3 - $2}' >>walls
    done
done
summarise <curves >points
status=0

echo "One-way time in us: median (lowest to highest) of $runs runs"
for bytes in 8 65536 "$largest"; do
    awk -v bytes="$bytes" '$2 == bytes {
            printf "  %8d B  %-8s %9.3f (%.3f to %.3f)\n", bytes, $1, $3, $4, $5
            if ($1 == "linkfit") ours = $3
            else if (!best || $3 < best) { best = $3; highest = $5; peer = $1 }
        }
        END {
            met = ours > 0 && (ours <= 1.05 * best || ours <= highest)
            printf "%13s %.3f times %s: %s\n", "", ours / best, peer, met ? "met" : "MISSED"
            exit !met
        }' points || status=1
done

echo "Whole curve. Scatter is the range over the runs by their median, at the median power of two"
awk '$2 >= 8 && 2 ^ int(log($2) / log(2) + 0.5) == $2 {print $1, ($5 - $4) / $3}' points |
    summarise >scatter
summarise <walls | join - scatter | awk '{
        printf "  %-8s %6.1f s (%.1f to %.1f)  scatter %.1f%% (%.1f%% to %.1f%%)\n", $1, $2, $3, $4,
            100 * $5, 100 * $6, 100 * $7
        wall[$1] = $2; scatter[$1] = $5
    }
    END {
        met = wall["linkfit"] <= wall["NetPIPE"] / 5 && scatter["linkfit"] <= scatter["NetPIPE"]
        printf "  %.3f times the time and %.2f times the scatter of NetPIPE: %s\n",
            wall["linkfit"] / wall["NetPIPE"], scatter["linkfit"] / scatter["NetPIPE"],
            met ? "met" : "MISSED"
        exit !met
    }' || status=1
exit $status

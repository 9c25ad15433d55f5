#!/bin/bash
# Run collectives on the simulated fabric, and compare `linkfit predict` with what they took.
set -euo pipefail
here=$(dirname "$(realpath "${BASH_SOURCE[0]}")")
build=${BUILD:-$here/../../build}

usage() {
    cat <<'END'
usage: smpi-compare.sh [options] GRID OP:ALGORITHM:BYTES...
  GRID        NxBxD, or PxNxBxD for pods joined at 12.5 GB/s and 9 us through an uplink of 2:1
  -u RATIO    oversubscribe each node's uplink
  -R RAILS    spine:RATIO:US or forward
  -G GROUPS   one group, or several separated by "/" that run at once (default: all ranks)
  -p PROFILE  predict with this profile (default: one derived to match the fabric)
  -e PERCENT  the largest error that passes (default 3)
Prints: grid, wiring, groups, operation, algorithm, bytes, SimGrid's us, linkfit's us, error in %.
exit: 0 all pass; 1 one does not; others as smpi-fabric.sh
END
}

ratio=1 rails='' groups='' profile='' limit=3
while getopts u:R:G:p:e:h opt; do
    case $opt in
        u) ratio=$OPTARG ;; R) rails=$OPTARG ;; G) groups=$OPTARG ;; p) profile=$OPTARG ;;
        e) limit=$OPTARG ;; h) usage; exit 0 ;; *) usage >&2; exit 125 ;;
    esac
done
shift $((OPTIND - 1))
(($# > 1)) || { usage >&2; exit 125; }
grid=$1
shift

tmp=$(mktemp -d)
trap 'rm -rf "$tmp"' EXIT

IFS=x read -ra extents <<<"$grid"
boards=${extents[-2]} dies=${extents[-1]} tier=$((${#extents[@]} - 3))
nodes=$((tier ? extents[0] * extents[1] : extents[0]))
groups=${groups:-0-$((nodes * boards * dies - 1))}
IFS=/ read -ra each_group <<<"$groups"

# The program has no globals, so its ranks can share one copy of it.
fabric=(-t 1800 -c smpi/privatization:no -c smpi/shared-malloc:local -g "${nodes}x${boards}x$dies")
settings=(comm_static_cost_s=0)
for index in "${!extents[@]}"; do settings+=("tiers.$index.comm_efficiency=1"); done
if ((tier)); then
    fabric+=(-P "${extents[0]}:12.5:9:2")
    settings+=(tiers.0.bandwidth_bytes_ps=12.5e9 tiers.0.latency_s=9us tiers.0.oversubscription=2)
fi
if [[ $rails ]]; then
    IFS=: read -r kind spine_ratio spine_us <<<"$rails"
    fabric+=(-R "$rails")
    settings+=("tiers.$tier.rails=$kind" "tiers.$tier.oversubscription=${spine_ratio:-1}"
        "tiers.$tier.cross_rail_latency_s=${spine_us:-0}us")
else
    fabric+=(-u "$(jq -n "24.5 * $boards * $dies / $ratio")")
    settings+=("tiers.$tier.oversubscription=$ratio")
fi
if [[ -z $profile ]]; then
    profile=$tmp/profile.json
    "$build/linkfit" profile derive ATLAS_800_A3_560T_128G_DIE_ROCE@nominal --name SIMULATED \
        --grid "$grid" "${settings[@]/#/--set=}" -o "$profile" >/dev/null
fi

"$here/smpi-fabric.sh" "${fabric[@]}" "$build/smpi-collectives" "$grid" "$groups" "$@" >"$tmp/times"
while read -r op algorithm bytes seconds _; do
    predicted=$("$build/linkfit" predict --device "$profile" --op "$op" --algorithm "$algorithm" \
        --group "${each_group[0]}" --concurrent ${#each_group[@]} --bytes "$bytes" --json |
        jq -e .seconds)
    echo "$grid ${rails:-$ratio:1} ${#each_group[@]}*${each_group[0]} $op $algorithm $bytes $seconds $predicted"
done <"$tmp/times" >"$tmp/pairs"

awk -v limit="$limit" -v cases=$# '{
    error = 100 * ($8 / $7 - 1)
    printf "%-8s %-12s %-11s %-14s %-12s %9d %10.2f %10.2f %+7.3f\n", $1, $2, $3, $4, $5, $6, $7 * 1e6, $8 * 1e6, error
    failed += error > limit || -error > limit
} END { exit failed > 0 || NR != cases }' "$tmp/pairs"

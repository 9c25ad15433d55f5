# Seeded nightly runs of a made-up fabric on the default grid.

# usage: make_nights FOLDER COUNT [NAME=VALUE...]
# Writes FOLDER/2026-03-01.csv and so on, with ping-pongs on three tiers. The settings are
#   launches=5 between=0.01 within=0.03 seed=1   the noise, as deviations of log time
#   creep=0 creep_from=1                         RoCE slows by this share a night, after that night
#   step=0 step_on=0                             and by this share from that night, with a new driver
make_nights() {
    local folder=$1 count=$2 night date
    mkdir -p "$folder"
    for ((night = 1; night <= count; night++)); do
        date=$(date -u -d "2026-02-28 + $night days" +%F)
        awk '
        function uniform() { state = state * 16807 % 2147483647; return state / 2147483647 }
        function noise(deviation) {
            return exp(deviation * sqrt(-2 * log(uniform())) * cos(6.283185307 * uniform()))
        }
        END {
            state = seed * 1000003 + night * 7919
            for (i = 0; i < 8; i++) uniform()
            stepped = step_on > 0 && night >= step_on
            slower = (1 + creep) ^ (night > creep_from ? night - creep_from : 0) * (stepped ? 1 + step : 1)
            printf "# date: %sT02:00:00Z\n# version.driver: %s\n", date, stepped ? "25.0" : "24.1"
            print "# measured_on: a made-up fabric\n# stand_in: yes\nop,group,bytes,seconds,launch"
            split("16 2 1", peer); split("6e-6 1.2e-6 0.6e-6", latency); split("24e9 150e9 180e9", rate)
            for (launch = 0; launch < launches; launch++) for (tier = 1; tier <= 3; tier++) {
                factor = noise(between) * (tier == 1 ? slower : 1)
                for (bytes = 16; bytes <= 2 ^ 26; bytes *= 2) for (repeat = 0; repeat < 3; repeat++)
                    printf "pingpong,0 %d,%d,%.5g,%d\n", peer[tier], bytes,
                        factor * noise(within) * (latency[tier] + bytes / rate[tier]), launch
            }
        }' launches=5 between=0.01 within=0.03 seed=1 creep_from=1 night="$night" date="$date" \
            "${@:3}" /dev/null >"$folder/$date.csv"
    done
}

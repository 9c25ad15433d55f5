#!/usr/bin/env bats
# The verbs transport on a real verbs stack. One boot of the Soft-RoCE guest plays every case of
# tests/verbs/guest.sh; the tests read what it left.
# bats file_tags=slow,alone
load common

setup_file() {
    export CASES=$BATS_FILE_TMPDIR BED_STATUS=0
    # Under the sanitizers each case takes several times as long, and these reach nearly all the code.
    local cases=()
    [[ ! ${SANITIZE-} ]] || cases=(two_ranks four_ranks wrong_key unusable_ports)
    # Open MPI and libibverbs keep memory to the end, and faults.so is loaded before the sanitizer.
    "$ROOT/tests/beds/softroce-vm.sh" -w "$CASES" -m 2048 -t 3000 \
        -e ASAN_OPTIONS=detect_leaks=0:verify_asan_link_order=0 \
        "$ROOT/tests/verbs/guest.sh" "$BUILD" "${cases[@]}" >"$CASES/bed.log" 2>&1 || BED_STATUS=$?
}

# usage: played CASE STATUS      Sets $output, and $csv to the case's run file.
played() {
    status=$BED_STATUS output=$(<"$CASES/bed.log")
    need_bed
    [[ ! ${SANITIZE-} || -e $CASES/$1.status || $BED_STATUS != 0 ]] || skip "not played under the sanitizers"
    cat "$CASES/bed.log"
    output=$(<"$CASES/$1.log")
    csv=$CASES/$1.csv
    (($(<"$CASES/$1.status") == $2))
}

# usage: says EXTENDED-REGEX
says() {
    grep -qE -- "$1" <<<"$output" || { echo "the output lacks: $1"; return 1; }
}

# usage: distinct COLUMN...      The distinct values in the run file, on one line.
distinct() {
    grep -v '^#' "$csv" | tail -n +2 | cut -d, -f "$(IFS=,; echo "$*")" | LC_ALL=C sort -u | xargs
}

@test "verbs: two ranks pass the self-check and sweep every operation and completion" {
    played two_ranks 0
    for op in write read write_notify; do
        says "rank 1.*checked with rank 0: $op, 63 bytes at offset 17"
        says "rank 0.*checked with rank 1: $op, a region of 4 MiB"
        [[ $(distinct 1 13) == *" $op,test_wait_test $op,wait_each $op,wait_last"* ]]
    done
    says 'signal value 37 between canaries'
    says 'after connecting again'
    [[ $(distinct 1) == 'pingpong read stream write write_notify' ]]
    [[ $(distinct 3) == '4096 65536 8' ]]
    grep -qx '# finished: yes' "$csv"
}

@test "verbs: the ends agree on the smaller MTU and honour HCCL's class and level" {
    played two_ranks 0
    says 'rank 0.*connected rxe0:1 \(198.18.0.1\) to rank 1 at rxe1:1 \(198.18.0.2\).*MTU 1024'
    says "has an MTU of 4096, but uses 1024"
    says 'libibverbs was given class 96 and level 3'
    grep -qx '# setting.traffic_class: 96' "$csv"
}

@test "verbs: a profile from it is a stand-in that names Soft-RoCE" {
    played two_ranks 0
    run -0 --separate-stderr "$LINKFIT" fit "$csv" --grid 2 -o profile.json --json
    jq -e '.stand_in and (.measured_on | test("Soft-RoCE"))' <<<"$output"
}

@test "verbs: four ranks pass the self-check and sweep" {
    played four_ranks 0
    says 'rank 2.*checked with rank [013]: read, a region of 4 MiB'
    for peer in 1 2 3; do
        says "rank 0.*checked with rank $peer: write, one rank to several"
    done
    [[ $(distinct 13) == wait_last ]]
    [[ $(distinct 2) == *3* ]]
    grep -qx '# finished: yes' "$csv"
}

@test "verbs: two hosts sweep the tier between them, on the addresses of PTO_ROCE_IPS" {
    played two_hosts 0
    says 'rank 0.*chose rxe1:1 \(198.18.0.2\) from PTO_ROCE_IPS'
    says 'rank 1.*chose rxe0:1 \(198.18.0.1\) from PTO_ROCE_IPS'
    grep -qE '^# hosts: .*node0.*node1' "$csv"
    [[ $(distinct 1) == 'pingpong stream' ]]
    [[ $(distinct 2) == *16* ]]
}

@test "verbs: --check stands alone, here with the ports of a topology file" {
    played check_alone 0
    says 'rank 0.*chose rxe1:1 .* from topology.xml'
    says 'rank 1.*chose rxe0:1 .* from topology.xml'
    says 'libibverbs was given class 132 and level 4'
    says 'after connecting again'
}

@test "verbs: a wrong key fails the job, with the rank and the peer" {
    played wrong_key 3
    says 'rank 0.*to rank 1 at rxe1:1.*remote access error.*refused the memory key'
}

@test "verbs: the self-check sees a short write, a long write and a signal too wide" {
    played corruption 3
    says 'rank 1.*63 bytes at offset 17.*the payload at byte 79 is 0xff'
    says 'rank 3.*63 bytes at offset 17.*the sentinel at byte 80'
    says 'rank 5.*the signal is 37 between 0x13572468 and 0x00000000'
}

@test "verbs: a low locked-memory limit on one rank is named, with its cure" {
    played locked_memory 3
    says "rank 1.*cannot register 4 MiB.*locked-memory limit is 64 KiB.*ulimit -l unlimited"
}

@test "verbs: a cable cut in mid-sweep ends the job when the retries run out" {
    played cut_cable 3
    says 'rank 0 .* in write of .*to rank 1 at.*retry counter exceeded.*the peer has died, or the network drops'
    [[ $(distinct 1) == write ]]
    run -1 grep -x '# finished: yes' "$csv"
}

@test "verbs: a dead peer ends the job at the deadline" {
    played dead_peer 3
    # The peer may stop in a visit, or between two.
    says 'rank 0 .*(in pingpong of .* with rank 1|ranks 0 1 in pingpong of|calling on rank 1).*stalled'
}

@test "verbs: pairs with no cable between them are left out of the sweep" {
    played uncabled 0
    [[ $(distinct 2) != *2* && $(distinct 1) == pingpong ]]
    says '2 pairs are not connected.*rank 2 at rxe-island:1'
    grep -q '^# warnings: .*2 pairs are not connected' "$csv"
}

@test "verbs: a port that another job is using draws a warning, and an idle one does not" {
    played busy_port 0
    says 'another job seems to be using port rxe[01]:1'
    played two_ranks 0
    [[ $output != *'another job'* ]]
}

@test "verbs: a port that is down, no GID, no provider and no device file each get their cure" {
    played unusable_ports 3
    says 'rank 1.*port rxe-unplugged:1 is down: check its cable'
    says 'rank 2.*port rxe-bare:1 has no RoCE v2 GID: give its interface an IP address'
    says 'rank 3.*no provider for .*rxe0, rxe1.*IBV_EXTEND_DRIVERS'
    says 'rank 4.*/dev/infiniband has no device file for .*rxe0'
}

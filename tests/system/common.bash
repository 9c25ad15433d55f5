# Loaded by every system test. Each test starts in a scratch folder of its own.
# shellcheck disable=SC2034  # the tests use these variables
bats_require_minimum_version 1.8.0

ROOT=$(realpath "${BASH_SOURCE[0]%/*}/../..")
export BUILD=${BUILD:-$ROOT/build}
LINKFIT=$BUILD/linkfit
BENCH=$BUILD/linkfit-bench
BENCH_SMPI=$BUILD/linkfit-bench-smpi
SHARED=$ROOT/../shared

export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
export OMPI_MCA_rmaps_base_oversubscribe=1 OMPI_MCA_mpi_yield_when_idle=1
export OMPI_MCA_hwloc_base_binding_policy=none
export OMPI_MCA_btl_tcp_if_include=lo OMPI_MCA_oob_tcp_if_include=lo
# Open MPI would spend a second between SIGTERM and SIGKILL, twice, on every job that fails, and
# a part of every start on looking for fabrics.
export OMPI_MCA_odls_base_sigkill_timeout=0 OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader,tcp

# A test file with a setup of its own calls this first.
enter_scratch() {
    export XDG_DATA_HOME=$BATS_TEST_TMPDIR/data
    cd "$BATS_TEST_TMPDIR" || return
}

setup() {
    enter_scratch
}

need_shared() {
    [[ -d $SHARED/reference ]] || skip "the outside data in ../shared is absent"
}

need_tool() {
    command -v "$1" >/dev/null || skip "$1 is not installed"
}

# usage: need_namespaces UNSHARE-ARGUMENT...      A trial of what the test is about to do.
need_namespaces() {
    need_tool unshare
    unshare --map-root-user "$@" || skip "namespaces are not allowed here"
}

# After `run` of a test bed, which exits 77 where it cannot work, with the reason on its last line.
need_bed() {
    # shellcheck disable=SC2154  # set by run
    ((status != 77)) || skip "${output##*$'\n'}"
}

# usage: near GOT WANT RELATIVE-TOLERANCE
near() {
    awk -v got="$1" -v want="$2" -v tolerance="$3" 'BEGIN {
        if (got ~ /^-?[0-9.]/ && (got - want) ^ 2 <= (tolerance * want) ^ 2) exit 0
        print got " is not within " tolerance " of " want
        exit 1
    }'
}

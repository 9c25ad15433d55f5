#!/bin/bash
# usage: install-packages.sh [--check] GROUP...
# Installs what the groups lack: on Debian, as root or with sudo. Elsewhere, with --check or with
# INSTALL_PACKAGES=no, it names the packages and fails.
set -euo pipefail
PATH=$PATH:/usr/sbin:/sbin

only_check=false
if [[ ${1-} == --check ]]; then
    only_check=true
    shift
fi

# group, how to tell that it is there, Debian packages, RPM packages (- for none)
needs() {
    cat <<END
core      command:cc                         gcc,libc6-dev               gcc
core      command:pkg-config                 pkg-config                  pkgconf
core      module:glib-2.0                    libglib2.0-dev              glib2-devel
core      module:jansson                     libjansson-dev              jansson-devel
core      module:gsl                         libgsl-dev                  gsl-devel
core      module:icu-uc                      libicu-dev                  libicu-devel
bench     header:mpi.h                       libopenmpi-dev,openmpi-bin  openmpi-devel
bench     header:infiniband/verbs.h          libibverbs-dev              rdma-core-devel
run       command:mpirun                     openmpi-bin                 openmpi
run       command:gnuplot                    gnuplot-nox                 gnuplot
unit      module:cmocka                      libcmocka-dev               libcmocka-devel
simgrid   command:smpicc                     libsimgrid-dev              simgrid-devel
simgrid   command:c++                        g++                         gcc-c++
simgrid   command:jq                         jq                          jq
test      command:mpirun                     openmpi-bin                 openmpi
test      command:gnuplot                    gnuplot-nox                 gnuplot
test      command:bats                       bats                        bats
test      command:jq                         jq                          jq
test      command:python3                    python3                     python3
test      command:git                        git                         git
test      command:xmllint                    libxml2-utils               libxml2
test      command:groff                      groff-base                  groff-base
test      command:pgrep                      procps                      procps-ng
test      command:script                     bsdutils                    util-linux
test      command:tc                         iproute2                    iproute
guest     command:qemu-system-x86_64         qemu-system-x86             qemu-system-x86_64
guest     command:ibv_devinfo                ibverbs-utils               libibverbs-utils
guest     debian:ibverbs-providers           ibverbs-providers           -
lint      command:clang-format               clang-format                clang-tools-extra
lint      command:clang-tidy                 clang-tidy                  clang-tools-extra
lint      command:shellcheck                 shellcheck                  ShellCheck
fuzz      command:clang                      clang                       clang
fuzz      debian:libclang-rt-dev             libclang-rt-dev             -
benchmark command:hyperfine                  hyperfine                   hyperfine
benchmark command:NPopenmpi                  netpipe-openmpi             NetPIPE
benchmark command:ib_write_bw                perftest                    perftest
benchmark file:/usr/bin/time                 time                        time
deb       command:dpkg-shlibdeps             dpkg-dev                    dpkg-dev
mpich     command:mpicc.mpich                mpich,libmpich-dev          mpich-devel
aarch64   command:aarch64-linux-gnu-gcc      gcc-aarch64-linux-gnu       gcc-aarch64-linux-gnu
aarch64   debian:libc6-dev-arm64-cross       libc6-dev-arm64-cross       -
aarch64   command:qemu-aarch64               qemu-user                   qemu-user
END
}

present() {
    local name=${1#*:}
    case ${1%%:*} in
        command) command -v "$name" ;;
        module) "${PKG_CONFIG:-pkg-config}" --exists "$name" ;;
        header) echo "#include <$name>" | "${MPICC:-mpicc}" -E -x c - ;;
        file) [[ -e $name ]] ;;
        debian) ! command -v dpkg-query || dpkg-query -Wf '${Status}' "$name" | grep 'ok installed' ;;
    esac >/dev/null 2>&1
}

debs=() rpms=()
while read -r group probe deb rpm; do
    if [[ " $* " == *" $group "* ]] && ! present "$probe"; then
        IFS=, read -ra names <<<"$deb"
        debs+=("${names[@]}")
        [[ $rpm == - ]] || rpms+=("$rpm")
    fi
done < <(needs)
((${#debs[@]})) || exit 0

# usage: give_up [LAST-LINE]
give_up() {
    cat >&2 <<END
linkfit needs packages that are missing here. Install them and try again:
  Debian, Ubuntu:           apt-get install ${debs[*]}
  openEuler, Fedora, RHEL:  dnf install ${rpms[*]}
END
    (($# == 0)) || echo "$1" >&2
    exit 1
}

if $only_check; then
    goal='make deps'
    [[ $* =~ ^(core|bench|run)$ ]] || goal+=" FOR='$*'"
    give_up "On Debian and Ubuntu, \`$goal\` installs them."
fi
if [[ ${INSTALL_PACKAGES:-} == no ]] || ! command -v apt-get >/dev/null; then give_up; fi
as_root=()
if ((EUID != 0)); then
    command -v sudo >/dev/null || give_up
    as_root=(sudo)
    [[ -t 2 ]] || as_root+=(--non-interactive)
fi

# A parallel make asks for several groups at once, and apt takes one caller at a time.
exec 9<"${BASH_SOURCE[0]}"
flock 9
echo "Installing ${debs[*]}" >&2
apt=("${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300)
"${apt[@]}" update || echo "The package lists could not all be updated; trying with those here." >&2
"${apt[@]}" install -y --no-install-recommends "${debs[@]}" >/dev/null || give_up

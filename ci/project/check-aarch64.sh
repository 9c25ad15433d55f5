#!/bin/bash
# Cross-compiles both programs for aarch64, which most Atlas hosts are, and runs the unit tests
# under qemu-user. Debian's arm64 libraries are unpacked into the build folder, not installed.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/../.."

ci/project/install-packages.sh core aarch64
build=build/aarch64
root=$PWD/$build/root
libraries=$root/usr/lib/aarch64-linux-gnu

unpack_libraries() {
    local state=$PWD/$build/apt deb
    rm -rf "$state" "$root"
    mkdir -p "$state"/{lists/partial,cache/archives/partial} "$root"
    local apt=(apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64
        -o APT::Sandbox::User="$(id -un)" -o Dir::State::Lists="$state/lists"
        -o Dir::State::status=/dev/null -o Dir::Cache="$state/cache")
    "${apt[@]}" update
    "${apt[@]}" install -y --download-only --no-install-recommends \
        libglib2.0-dev libjansson-dev libgsl-dev libicu-dev libcmocka-dev libibverbs-dev \
        libopenmpi-dev
    for deb in "$state"/cache/archives/lib*.deb "$state"/cache/archives/zlib*.deb; do
        # The C library is the cross compiler's own.
        [[ ${deb##*/} == libc6* ]] || dpkg -x "$deb" "$root"
    done
    rm -rf "$state"
    touch "$root/unpacked"
}
[[ -f $root/unpacked ]] || unpack_libraries

export PKG_CONFIG_SYSROOT_DIR=$root PKG_CONFIG_LIBDIR=$libraries/pkgconfig:$root/usr/share/pkgconfig
search=$libraries:$root/lib/aarch64-linux-gnu
cat >"$build/mpicc" <<END
#!/bin/sh
exec aarch64-linux-gnu-gcc -isystem "$libraries/openmpi/include" -idirafter "$root/usr/include" \\
    "\$@" -L"$libraries/openmpi/lib" -lmpi
END
chmod +x "$build/mpicc"
make BUILD=$build WERROR=1 CC=aarch64-linux-gnu-gcc AR=aarch64-linux-gnu-ar MPICC="$PWD/$build/mpicc" \
    CPPFLAGS="-idirafter $root/usr/include" LDFLAGS="-L$libraries -Wl,-rpath-link,$search" \
    all unit-tests

emulate=(qemu-aarch64 -L /usr/aarch64-linux-gnu -E "LD_LIBRARY_PATH=$search"
    -E XDG_DATA_HOME=/nonexistent)
# shellcheck disable=SC2016  # for the inner shell, whose last word is the test
find tests/unit -maxdepth 1 -name 'test_*.c' | sed "s|^|$build/|; s|[.]c$||" | sort |
    xargs -n 1 -P "$(nproc)" bash -c '
        results=$("$@" 2>&1) || { echo "$results"; exit 1; }
        echo "aarch64: ${!#} passes"' bash "${emulate[@]}"
"${emulate[@]}" "$build/linkfit" --version
"${emulate[@]}" "$build/linkfit-bench" --version

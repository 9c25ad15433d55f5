#!/usr/bin/env bats
load common

@test "where it may not install, set-up names the missing packages and fails" {
    run -1 env INSTALL_PACKAGES=no PKG_CONFIG=false "$ROOT/ci/project/install-packages.sh" core
    [[ $output == *"apt-get install"*libgsl-dev*"dnf install"*gsl-devel* ]]
}

# Runs make in the checkout, as a user would, on a machine that seems to lack GLib, jansson and GSL.
# Its apt-get and sudo only note that they were called.
make_without_libraries() {
    mkdir -p bin
    printf '#!/bin/sh\necho "$*" >>%q\nexit 1\n' "$PWD/called" | tee bin/apt-get >bin/sudo
    chmod +x bin/*
    env -u MAKEFLAGS -u INSTALL_PACKAGES PATH="$PWD/bin:$PATH" \
        make -C "$ROOT" BUILD="$PWD/build" PKG_CONFIG=false "$@"
}

@test "make and make install name make deps, and never call apt or sudo" {
    run -2 make_without_libraries
    [[ $output == *libgsl-dev*'make deps'* ]]
    run -2 make_without_libraries install PREFIX="$PWD/prefix"
    [[ $output == *libgsl-dev*'make deps'* && ! -e called && ! -e prefix ]]
}

@test "make deps, make run and make test install what is missing" {
    for goal in deps run test; do
        run -2 make_without_libraries $goal
        grep -q 'install .*libgsl-dev' called
        rm called
    done
}

@test "make prints one short line a file, and the whole command with V=1" {
    local object=$PWD/build/obj/core/units.o
    run -0 env -u MAKEFLAGS make --no-print-directory -C "$ROOT" BUILD="$PWD/build" CC=true "$object"
    [[ $output == "  CC      $object" ]]
    run -0 env -u MAKEFLAGS make -C "$ROOT" BUILD="$PWD/build" CC=true V=1 "$object"
    [[ $output == *"true -std=c11 "*" -o $object"* ]]
}

@test "the runner counts results, and with STRICT_SKIPS a missing tool is a failure" {
    local runner=$ROOT/ci/project/run-tests.sh
    printf '#!/bin/sh\necho "ok 1 a"\necho "ok 2 b # skip %s"\necho "ok 3 c # skip %s"\n' \
        'jq is not installed' 'the outside data in ../shared is absent' >skips
    printf '#!/bin/sh\necho "ok 1 a"\nexit 1\n' >crashes
    chmod +x skips crashes
    STRICT_SKIPS='' run -0 "$runner" quick ./skips
    [[ ${lines[-1]} == '1 passed, 0 failed, 2 skipped' ]]
    STRICT_SKIPS=1 run -1 "$runner" quick ./skips
    [[ ${lines[-1]} == '1 passed, 1 failed, 1 skipped' ]]
    run -1 "$runner" quick ./crashes
    [[ ${lines[-1]} == '1 passed, 1 failed, 0 skipped' ]]
}

@test "linkfit itself links neither MPI nor libibverbs" {
    run -0 ldd "$LINKFIT"
    [[ $output == *libgsl* && $output != *libmpi* && $output != *libibverbs* ]]
}

@test "every folder includes only those that the layout lets it use" {
    cd "$ROOT"
    local folder usable=() allowed
    for folder in core runs profiles bench sim fit health reports cli; do
        allowed=$(IFS='|' && echo "$folder|${usable[*]}")
        run -0 grep -rhoE '#include "[a-z]+/' "$folder"
        run -1 grep -vE "\"(${allowed%|})/" <<<"$output"
        [[ $folder == bench ]] || usable+=("$folder")
    done
}

@test "no module lies beside a folder of its own name" {
    cd "$ROOT"
    local folder
    while read -r folder; do
        [[ ! -e $folder.c && ! -e $folder.h ]]
    done < <(find core runs profiles bench sim fit health reports cli -type d)
}

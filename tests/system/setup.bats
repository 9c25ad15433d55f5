#!/usr/bin/env bats
load common

@test "where it may not install, set-up names the missing packages and fails" {
    run -1 env INSTALL_PACKAGES=no PKG_CONFIG=false "$ROOT/ci/project/install-packages.sh" core
    [[ $output == *"apt-get install"*libgsl-dev*"dnf install"*gsl-devel* ]]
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

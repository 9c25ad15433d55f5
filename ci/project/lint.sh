#!/bin/bash
# usage: lint.sh check|format [FILE...]      Run through `make lint` and `make format`.
set -euo pipefail

mode=$1
shift
files=("$@")
if ((${#files[@]} == 0)); then
    mapfile -t files < <(find . -path ./build -prune -o -path ./.git -prune -o -type f -print | sort)
fi

c_files=() units=() scripts=()
for file in "${files[@]}"; do
    case $file in
        *.c) c_files+=("$file") units+=("$file") ;;
        *.h) c_files+=("$file") ;;
        *.sh | *.bash | *.bats | *.ci/run) scripts+=("$file") ;;
    esac
done

if [[ $mode == format ]]; then
    ((${#c_files[@]} == 0)) || clang-format -i "${c_files[@]}"
    exit
fi

read -ra flags <<<"$SOURCE_FLAGS"
for word in $("${MPICC:-mpicc}" -show); do
    [[ $word != -I* ]] || flags+=(-isystem "${word#-I}")
done

status=0
((${#scripts[@]} == 0)) || printf '%s\0' "${scripts[@]}" |
    xargs -0 -n 8 -P "$(nproc)" shellcheck --external-sources --source-path=SCRIPTDIR || status=1
((${#c_files[@]} == 0)) || clang-format --dry-run --Werror "${c_files[@]}" || status=1
if ((${#units[@]})); then
    printf '%s\0' "${units[@]}" |
        xargs -0 -n 16 -P "$(nproc)" "${CC:-cc}" "${flags[@]}" -Werror -fsyntax-only || status=1
    printf '%s\0' "${units[@]}" |
        xargs -0 -P "$(nproc)" -I{} clang-tidy --quiet {} -- "${flags[@]}" -fno-caret-diagnostics ||
        status=1
fi
exit "$status"

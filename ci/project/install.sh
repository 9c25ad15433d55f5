#!/bin/bash
# usage: install.sh install|uninstall BUILD PREFIX      Run through `make install` and `uninstall`.
set -euo pipefail

mode=$1 build=$2 prefix=$3
doc=$prefix/share/doc/linkfit
manifest=$doc/installed-files

# usage: put MODE FILE TARGET, with TARGET under the prefix
put() {
    install -D -m "$1" "$2" "$prefix/$3"
    echo "$3" >>"$manifest"
}

remove_installed() {
    local file
    [[ -f $manifest ]] || return 0
    while read -r file; do rm -f "$prefix/$file"; done <"$manifest"
    rm "$manifest"
    find "$doc" -depth -type d -empty -delete
}

if [[ $mode == uninstall && ! -f $manifest ]]; then
    echo "linkfit is not installed under $prefix" >&2
fi
remove_installed
[[ $mode == install ]] || exit 0

umask 022
mkdir -p "$doc"
put 755 "$build/linkfit" bin/linkfit
put 755 "$build/linkfit-bench" bin/linkfit-bench
put 755 ci/drift-gate.sh share/doc/linkfit/ci/drift-gate.sh
while read -r file; do
    put 644 "$build/$file" "$file"
done < <(cd "$build" && find share -type f | sort)
while read -r file; do
    put 644 "$file" "share/doc/linkfit/$file"
done < <(find README*.md docs examples ci/*.yml -type f | sort)
echo "Installed linkfit under $prefix"

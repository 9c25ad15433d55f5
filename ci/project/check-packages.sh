#!/bin/bash
# Installs the committed tree from the tarball, from the Debian package and from a git URL, each
# under a scratch folder, removes the sources, and calibrates with what was installed.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/../.."

ci/project/install-packages.sh core bench test deb
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

make dist BUILD="$work"
tar -xzf "$work"/linkfit-*.tar.gz -C "$work"
# The clone below builds the same sources with the optimiser.
make -C "$work"/linkfit-*/ install CFLAGS=-O0 PREFIX=/opt/linkfit DESTDIR="$work/from tarball"

git clone --quiet "file://$PWD" "$work/linkfit-clone"
make -C "$work/linkfit-clone" install deb PREFIX="$work/from-git"
dpkg-deb --extract "$work"/linkfit-clone/build/linkfit_*.deb "$work/from-deb"
dpkg --dry-run --install "$work"/linkfit-clone/build/linkfit_*.deb >/dev/null 2>&1 || ((EUID != 0))
rm -rf "$work"/linkfit-*

for prefix in "$work/from tarball/opt/linkfit" "$work/from-git" "$work/from-deb/usr"; do
    (cd "$work" && PATH=$prefix/bin:$PATH linkfit calibrate -np 2 --launches 1 --budget 2s \
        --max-bytes 1M --force -o results >log 2>&1) || { cat "$work/log"; exit 1; }
    [[ -s $work/results/report/index.html && -s $prefix/share/bash-completion/completions/linkfit ]]
    compgen -G "$prefix/share/man/man1/linkfit-bench.1*" >/dev/null
    rm -r "$work/results"
    echo "calibrated with ${prefix#"$work"/}"
done

make uninstall PREFIX=/opt/linkfit DESTDIR="$work/from tarball"
[[ -z $(find "$work/from tarball" -type f) ]]
echo "uninstalled, and no file is left"

#!/bin/bash
# usage: build-deb.sh BUILD VERSION      Run through `make deb`.
set -euo pipefail
umask 022

build=$(realpath "$1") version=$2
architecture=$(dpkg --print-architecture)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
root=$work/root

ci/project/install.sh install "$build" "$root/usr" >/dev/null
rm "$root/usr/share/doc/linkfit/installed-files"
strip "$root"/usr/bin/*
gzip -9n "$root"/usr/share/man/man1/*
cat >"$root/usr/share/doc/linkfit/copyright" <<'END'
These programs link the GNU Scientific Library, which puts them under the GNU General Public
License, version 3 or later: see /usr/share/common-licenses/GPL-3.
END

# dpkg-shlibdeps wants to stand in a source package.
mkdir "$work/debian" "$root/DEBIAN"
touch "$work/debian/control"
libraries=$(cd "$work" && dpkg-shlibdeps -O root/usr/bin/* 2>"$work/log") || { cat "$work/log" >&2; exit 1; }

cat >"$root/DEBIAN/control" <<END
Package: linkfit
Version: $version
Architecture: $architecture
Maintainer: ${DEBFULLNAME:-The linkfit developers}${DEBEMAIL:+ <$DEBEMAIL>}
Installed-Size: $(du -sk "$root/usr" | cut -f1)
Depends: ${libraries#shlibs:Depends=}, openmpi-bin
Recommends: gnuplot-nox | gnuplot, ibverbs-providers
Section: science
Priority: optional
Description: calibrate the link figures of an LLM inference simulator
 Measures the links of a Huawei Atlas A3 cluster, fits latency, bandwidth and
 efficiency, and simulates inference with the calibrated profile.
END
dpkg-deb --root-owner-group --build "$root" "$build/linkfit_${version}_$architecture.deb"

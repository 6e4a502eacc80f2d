#!/bin/sh
# Turns an installed tree into a .deb. Usage: pack.sh TREE VERSION OUTPUT_FOLDER
set -eu
umask 022

here=$(cd "$(dirname "$0")" && pwd)
tree=$(cd "$1" && pwd)
version=$2

programs=$(cd "$tree" && find usr -type f \( -path 'usr/bin/*' -o -name '*.so.*' \))
(cd "$tree" && echo "$programs" | xargs strip --strip-unneeded)
gzip -9n "$tree"/usr/share/man/man?/*.?

# dpkg-shlibdeps insists on a source package's control file, though it needs nothing from it.
mkdir "$tree/debian" "$tree/DEBIAN"
touch "$tree/debian/control"
depends=$(cd "$tree" && echo "$programs" | xargs dpkg-shlibdeps -O)
rm -r "$tree/debian"

# ENet's structs change between versions that share a soname, and the programs read them.
enet=$(dpkg-query -W -f '${source:Upstream-Version}' libenet-dev | sed 's/[^0-9.].*//')
next_enet=${enet%.*}.$((${enet##*.} + 1))
depends=$(echo "$depends" | sed "s/libenet7[^,]*/libenet7 (>= $enet), libenet7 (<< $next_enet~)/")

sed -e "s|@VERSION@|$version|" -e "s|@ARCHITECTURE@|$(dpkg --print-architecture)|" \
    -e "s|@MAINTAINER@|${DEB_MAINTAINER:-Dinger maintainers}|" \
    -e "s|@SIZE@|$(du -sk "$tree" | cut -f1)|" -e "s#@DEPENDS@#${depends#*=}#" \
    "$here/control.in" >"$tree/DEBIAN/control"
echo /etc/dinger/dingerd.json >"$tree/DEBIAN/conffiles"
echo 'activate-noawait ldconfig' >"$tree/DEBIAN/triggers"
install -m 755 "$here/postinst.sh" "$tree/DEBIAN/postinst"
install -m 755 "$here/prerm.sh" "$tree/DEBIAN/prerm"
chmod -R u=rwX,go=rX "$tree"
dpkg-deb --root-owner-group --build "$tree" "$3"

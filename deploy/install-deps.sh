#!/bin/sh
# Installs the Debian packages that a task needs and the machine lacks.
# Usage: deploy/install-deps.sh GROUP...   Each group is a file in deploy/packages/.
set -eu

folder=$(dirname "$0")/packages
wanted=$(for group in build "$@"; do sed 's/#.*//' "$folder/$group.txt"; done | xargs -n1 | sort -u)

if ! command -v apt-get >/dev/null || ! command -v dpkg-query >/dev/null; then
    echo "This is not Debian, so nothing is installed for you. Install your system's" >&2
    echo "equivalents of: $(echo "$wanted" | xargs)" >&2
    exit 0
fi

installed=$(dpkg-query -W -f '${db:Status-Status} ${Package}\n' | sed -n 's/^installed //p')
missing=$(echo "$wanted" | grep -vxF "$installed" | xargs)
[ -n "$missing" ] || exit 0

as_root=
[ "$(id -u)" -eq 0 ] || as_root=sudo
echo "About to run: ${as_root:+$as_root }apt-get install $missing" >&2
if [ -n "$as_root" ] && ! command -v sudo >/dev/null; then
    echo "There is no sudo here. Run that command as root, then try again." >&2
    exit 1
fi
$as_root apt-get update -qq
echo "$missing" | xargs $as_root env DEBIAN_FRONTEND=noninteractive \
    apt-get -o DPkg::Lock::Timeout=300 install -y -qq --no-install-recommends

#!/bin/bash
# Runs make's targets, one by one, on a fresh copy of this tree in a bare Debian 13.
# The chroot is made in FOLDER, and kept with its packages for the next run. It needs root.
# Usage: tests/deploy/debian13.sh FOLDER TARGET...
set -euo pipefail
root=$(realpath -m "$1")
shift

if [ ! -e "$root.done" ]; then
    # shellcheck disable=SC2016 # This is apt's own placeholder.
    mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sed -n 1p)
    proxy=${http_proxy:-}
    eval "$(apt-config shell proxy Acquire::http::Proxy)"
    rm -rf --one-file-system "$root"
    mkdir -p "$root"
    # Its mounts, like those below, end with their namespace, so `make clean` never meets one.
    http_proxy=$proxy https_proxy=${https_proxy:-$proxy} \
        unshare --mount debootstrap --variant=minbase --include=make trixie "$root" \
        "${mirror:?apt knows no Debian mirror; run apt-get update}"
    touch "$root.done"
fi

# The chroot finds and trusts the hosts that this machine does, and starts no services.
cp --parents --recursive --dereference /etc/hosts /etc/resolv.conf \
    /usr/local/share/ca-certificates "$root"
apt-config dump | sed -n '/^Acquire::https\?::Proxy[ :]/Ip' >"$root/etc/apt/apt.conf.d/proxy"
printf '#!/bin/sh\nexit 101\n' | install /dev/stdin "$root/usr/sbin/policy-rc.d"

rm -rf "$root/dinger"
mkdir "$root/dinger"
git ls-files -z --cached --others --exclude-standard |
    tar --create --null --ignore-failed-read --files-from - | tar --extract -C "$root/dinger"

unset MAKEFLAGS MAKELEVEL TMPDIR
for target; do
    echo "Debian 13: make $target"
    # shellcheck disable=SC2016 # The inner shell expands these.
    HOME=/root LANG=C.UTF-8 CI=true PATH=/usr/sbin:/usr/bin:/sbin:/bin \
        unshare --mount --pid --fork --kill-child sh -ec '
            mount --bind "$0" "$0"
            mount --rbind /dev "$0/dev"
            mount --rbind /sys "$0/sys"
            mount -t proc proc "$0/proc"
            cd "$0"
            pivot_root . mnt # Under chroot(2), tests could make no user namespace.
            make -C /dinger "$1"' "$root" "$target" </dev/null
done

#!/bin/sh
# Unpacks Debian's source packages of libdinger's dependencies, as FOLDER/enet and so on.
# It asks the mirrors that apt already uses, through a list of its own, so it needs no root and
# changes nothing outside FOLDER.
# Usage: fetch-sources.sh FOLDER
set -eu

mkdir -p "$1/apt/lists/partial" "$1/apt/cache"
cd "$1"
codename=$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)
# shellcheck disable=SC2016 # These are apt's own placeholders.
apt-get indextargets --no-release-info --format 'deb-src $(REPO_URI) $(RELEASE) $(COMPONENT)' \
    'Created-By: Packages' | grep " $codename" | sort -u >apt/sources.list

private_apt() {
    apt-get -qq -o Dir::Etc::SourceList="$PWD/apt/sources.list" -o Dir::Etc::SourceParts=- \
        -o Dir::State::Lists="$PWD/apt/lists" -o Dir::Cache="$PWD/apt/cache" \
        -o APT::Sandbox::User="$(id -un)" "$@"
}

private_apt update
for package in enet wslay libsodium cjson; do
    rm -rf "$package" "$package"_*
    private_apt source --download-only "$package"
    dpkg-source -q --no-check -x "$package"_*.dsc "$package" # apt has checked the signed hashes.
done
autoreconf --install enet wslay libsodium

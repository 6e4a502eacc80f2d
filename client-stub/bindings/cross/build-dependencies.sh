#!/bin/sh
# Builds ENet, wslay, libsodium and cJSON as static libraries for one platform.
# Usage: build-dependencies.sh SOURCES TRIPLET PREFIX   SOURCES is what fetch-sources.sh filled.
set -eu

mkdir -p "$3/work" "$3/lib" "$3/include/cjson"
sources=$(realpath "$1")
triplet=$2
prefix=$(realpath "$3")
# The outer make's variables, such as CC, are not meant for these builds.
unset MAKEFLAGS CC AR CPPFLAGS LDFLAGS
export CFLAGS='-O2 -fPIC'

build_with_autotools() (
    name=$1
    folder=$2
    shift 2
    mkdir -p "$prefix/work/$name"
    cd "$prefix/work/$name"
    "$sources/$name/configure" --host="$triplet" --prefix="$prefix" --disable-shared \
        --disable-dependency-tracking "$@"
    make -j"$(nproc)" -C "$folder" install
)

build_with_autotools enet .
build_with_autotools wslay lib
build_with_autotools libsodium . --enable-minimal --disable-pie

"$triplet-gcc" -O2 -fPIC -DCJSON_HIDE_SYMBOLS -DENABLE_LOCALES -c "$sources/cjson/cJSON.c" \
    -o "$prefix/work/cJSON.o"
"$triplet-ar" rcs "$prefix/lib/libcjson.a" "$prefix/work/cJSON.o"
cp "$sources/cjson/cJSON.h" "$prefix/include/cjson/"

#!/bin/sh
# Passes if every build's hash is the first one's, and the fused build's is not.
# Usage: compare.sh FOLDER BUILD...   FOLDER holds BUILD.hash for each, and fused.hash.
set -eu

cd "$1"
shift
expected=$(cat "$1.hash")
status=0
for build in "$@" fused; do
    hash=$(cat "$build.hash")
    case $build,$hash in
    fused,"$expected") verdict="FAILED: it should differ" status=1 ;;
    fused,*) verdict="differs, as it must" ;;
    *,"$expected") verdict=same ;;
    *) verdict="FAILED: it differs" status=1 ;;
    esac
    printf '%-16s %s  %s\n' "$build" "$hash" "$verdict"
done
exit $status

#!/bin/sh
# Fails if a shared library needs a newer glibc than VERSION, and names the symbols.
# Usage: refuse-newer-glibc.sh VERSION LIBRARY
set -eu

symbols=$(nm --dynamic --undefined-only --format=just-symbols "$2")
newer=$(echo "$symbols" | awk -F '@GLIBC_2[.]' -v minor="${1#2.}" 'int($2) > minor')
if [ -n "$newer" ]; then
    printf '%s must load with glibc %s, but it needs:\n%s\n' "$2" "$1" "$newer" >&2
    exit 1
fi

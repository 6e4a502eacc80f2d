#!/bin/sh
# Fails if an object file holds a fused multiply-add of x86-64, arm64 or s390x.
# Usage: refuse-fused.sh OBJDUMP OBJECT...
set -eu

objdump=$1
shift
for object; do
    code=$("$objdump" -d --no-show-raw-insn "$object")
    if printf '%s\n' "$code" |
        grep -m 3 -E ':\s+(v?fn?m(add|sub)\w*|fc?ml[as]|m[as][de]br?|[vw]fn?m[as]([dsx]b)?)\s' >&2; then
        echo "$object: the compiler fused a multiply and an add, so flights would differ from" \
            "those of other builds. Try CFLAGS without -march." >&2
        exit 1
    fi
done

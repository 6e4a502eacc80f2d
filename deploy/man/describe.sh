#!/bin/sh
# Prints a program's --help as roff, so that its man page cannot fall behind.
# Usage: describe.sh PATH/dingerd | PATH/dinger
set -eu

escape() {
    sed 's/\\/\\e/g; s/-/\\-/g; s/^/\\\&/'
}

if [ "${1##*/}" = dingerd ]; then
    "$1" --help | sed '1,/^Options:/d' | escape | sed 's/^\\&  \\-/.TP\n\\-/; s/^\\& */\\\&/'
    exit
fi
"$1" --help | sed -n 's/^  \([a-z][a-z]*\).*/\1/p' | while read -r command; do
    printf '.SS %s\n.nf\n' "$command"
    "$1" "$command" --help | escape
    echo .fi
done

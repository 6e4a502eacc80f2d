#!/bin/sh
# Prints the given files as C arrays, with a table of their names and entity tags.
# Usage: embed.sh FOLDER FILE...   A name is the file's path within the folder.
set -eu

folder=$1
shift

number=0
for file in "$@"; do
    echo "static const unsigned char web_file_$((number += 1))[] = {"
    od -An -v -tu1 "$file" | sed 's/[0-9][0-9]*/&,/g'
    echo '0};'
done

number=0
echo 'static const struct web_file web_files[] = {'
for file in "$@"; do
    array=web_file_$((number += 1))
    printf '{"%s", "\\"%s\\"", %s, sizeof %s - 1},\n' \
        "${file#"$folder"/}" "$(cksum <"$file" | tr ' ' -)" "$array" "$array"
done
echo '{0}};'

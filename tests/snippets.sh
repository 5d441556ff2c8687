#!/bin/sh
# snippets.sh LANGUAGE PREFIX SUFFIX: write each of the manual's snippets in that language to PREFIX<number>SUFFIX.
set -eu
awk -v fence="\`\`\`$1" -v prefix="$2" -v suffix="$3" '
    $0 == fence || $0 == "   " fence { file = prefix (++count) suffix; next }
    /^ *```/ { file = "" }
    file { print >file }
    END { exit count == 0 }' "$SOURCE/README.md" "$SOURCE"/docs/*.md

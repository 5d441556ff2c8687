#!/bin/sh
# snippets.sh LANGUAGE PREFIX SUFFIX [PAGE...]: write each snippet in that language to PREFIX<number>SUFFIX, and fail if
# there is none. The pages are paths from $SOURCE: by default the README, and then the whole manual.
set -eu
fence="\`\`\`$1" prefix=$2 suffix=$3
shift 3
[ $# != 0 ] || set -- README.md 'docs/*/*.md'
# shellcheck disable=SC2048,SC2086 # the patterns are expanded there
(cd "$SOURCE" && cat $*) | awk -v fence="$fence" -v prefix="$prefix" -v suffix="$suffix" '
    $1 == fence { file = prefix (++count) suffix; next }
    /^ *```/ { file = "" }
    file { print >file }
    END { exit count == 0 }'

#!/bin/sh
# Runs the manual's shell snippets against an installed Ferry, which tests/install.sh has put on the path. Each page gets
# a folder with `examples` and a `simulation`. Its `sh` snippets run there in order, and must print each line of its `text`
# snippets. Those fenced as `bash` need a GPU, the network or a user's own project, and only have their syntax checked.
set -eu
mkdir -p manual/project
cd manual/project
ln -s "$SOURCE/examples" examples
cp examples/landau.c simulation.c
# shellcheck disable=SC2046,SC2086 # flags are lists of words
$CC $CFLAGS -fdebug-prefix-map="$PWD=${PWD%/*}/page" -o simulation simulation.c $(pkg-config --cflags --libs ferry) -lm
"$SOURCE/tests/snippets.sh" fortran relax- .F90
mv relax-1.F90 relax.F90
cd ..

"$SOURCE/tests/snippets.sh" bash checked- .sh
for snippet in checked-*.sh; do bash -n "$snippet"; done

# Times differ between runs, and the widths of the columns with them.
without_times() {
    sed -E 's/[0-9.]+ (ns|us|ms|s)\>/TIME/g; s/ +/ /g' "$@"
}

check_page() {
    "$SOURCE/tests/snippets.sh" sh run- .sh "$1" || return 0
    number=0
    while number=$((number + 1)) && [ -f "run-$number.sh" ]; do
        status=0
        "$SOURCE/tests/run_snippet.sh" "run-$number.sh" >>log 2>&1 || status=$?
        case $status in
        0) count=$((count + 1)) ;;
        77) echo "SKIPPED: the rest of $1, since a tool that it needs is not installed" && return ;;
        *) cat "run-$number.sh" log && echo "FAILED: that snippet of $1" && exit 1 ;;
        esac
    done
    "$SOURCE/tests/snippets.sh" text shown- .txt "$1" || return 0
    without_times log >printed
    if without_times shown-*.txt | grep -vxF -e ... -f printed; then
        cat log
        echo "FAILED: $1 shows the lines above that output, but its commands did not print them"
        exit 1
    fi
}

count=0
for page in $(cd "$SOURCE" && echo README.md docs/*/*.md); do
    cp -a project page
    cd page
    check_page "$page"
    cd ..
    rm -r page
done
echo "$count shell snippets ran"

#!/bin/sh
# run_snippets.sh RELEASE TREE: build and run each snippet of the manual in TREE against the installed Ferry, once the
# examples there are built. A snippet is named PAGE:LANGUAGE:NUMBER. It runs as it stands, unless RELEASE/snippets has
# a line for it, with one of these actions:
#   call CALLER      the snippet has no main: run it through that caller in callers.c
#   edit SCRIPT      run it after this sed script
#   skip             do not run it
#   upgrade TEXT     it no longer works, on purpose: check that it fails, and that NEWS.md has a row with this text
# shellcheck disable=SC2046,SC2086 # flags are lists of words
set -eu
release=$1 tree=$2 here=$SOURCE/tests/compatibility
flags="$(pkg-config --cflags --libs ferry) -lm"
c_flags='-O1 -g -Werror=implicit-function-declaration -Werror=incompatible-pointer-types'
MISSING_TOOL=77

fail() {
    echo "FAILED: release $release: $*"
    exit 1
}

# extract LANGUAGE PREFIX SUFFIX PAGE...
extract() {
    SOURCE=$tree "$here/../snippets.sh" "$@"
}

# The files of the reader's own project, which the shell snippets name. Each page gets a copy.
make_project() {
    mkdir "$tree/project"
    cd "$tree/project"
    ln -s ../examples "$(command -v ferry)" .
    cp examples/landau simulation
    cp examples/landau.c simulation.c
    cp examples/landau.c sim.c
    cp "$SOURCE/examples/jacobi.cu" simulation.cu
    # shellcheck disable=SC2016 # a variable of make
    printf 'all:\n\t$(NVCC) -o simulation simulation.cu\n' >Makefile
    extract fortran relax .F90 docs/languages.md
    mv relax1.F90 relax.F90
    extract c kernels .c docs/kernels.md
    mv kernels2.c heat.c
    ferry run -o none --save before.json -- ./simulation >/dev/null
}

# run LANGUAGE FILE [CALLER]
run() {
    case $1 in
    c) if [ $# = 3 ]; then
        $CC $c_flags -shared -fPIC -o snippet.so "$2" $flags && "$tree/callers" "$3" ./snippet.so
    else
        $CC $c_flags -o snippet "$2" $flags && ./snippet
    fi ;;
    cpp) c++ -std=c++17 -o snippet "$2" $flags && ./snippet ;;
    fortran)
        command -v gfortran >/dev/null || return $MISSING_TOOL
        gfortran -ffree-line-length-none -o snippet $(pkg-config --variable=fortran_module ferry) "$2" $flags && ./snippet
        ;;
    python) if grep -q '^def test_' "$2"; then pytest -q "$2"; else python "$2"; fi ;;
    sh | bash) "$SOURCE/tests/run_snippet.sh" "$2" ;;
    esac
}

# check NAME LANGUAGE FILE
check() {
    line=$(sed -n "s/^$1 *| *//p" "$here/$release/snippets" | sed 's/ *|.*//')
    action=${line%% *} argument=${line#* } caller='' status=0
    [ -z "$line" ] || echo "$1" >>"$tree/listed"
    case $action in
    '') ;;
    skip) return ;;
    call) caller=$argument ;;
    edit) sed -i "$argument" "$3" ;;
    upgrade) grep -qF "| $argument |" "$SOURCE/NEWS.md" || fail "$1: NEWS.md has no upgrade step \"$argument\"" ;;
    *) fail "$1: there is no action \"$action\"" ;;
    esac
    run "$2" "$3" $caller >log 2>&1 </dev/null || status=$?
    if [ $status = $MISSING_TOOL ]; then
        echo "SKIPPED: $1, since a tool that it needs is not installed"
    elif [ "$action" = upgrade ]; then
        [ $status != 0 ] || fail "$1 works, but is listed as needing an upgrade"
    elif [ $status = 0 ]; then
        count=$((count + 1))
    else
        cat "$3" log
        fail "the snippet $1 no longer works"
    fi
}

# check_page PAGE: its shell snippets share a folder, since a later one may use the files of an earlier one.
check_page() {
    name=$(basename "$1" .md)
    cp -a "$tree/project" "$tree/page-$name"
    cd "$tree/page-$name"
    for kind in c:c cpp:cpp fortran:F90 python:py sh:sh bash:bash; do
        language=${kind%:*} suffix=.${kind#*:} number=0
        extract $language snippet_ $suffix "$1" || continue
        while number=$((number + 1)) && [ -f snippet_$number$suffix ]; do
            check "$name:$language:$number" $language snippet_$number$suffix
        done
    done
}

# The CMake snippets make up one project. If they add a budget's test, it is recorded and run.
check_cmake() {
    command -v cmake >/dev/null || { echo "SKIPPED: the CMake snippets, since cmake is not installed" && return; }
    cd "$tree/project"
    extract cmake snippet_ .cmake $pages
    printf 'cmake_minimum_required(VERSION 3.16)\nproject(user C)\nadd_executable(simulation simulation.c)\n' >CMakeLists.txt
    echo 'target_link_libraries(simulation m)' | cat snippet_*.cmake - >>CMakeLists.txt
    { cmake -B built -DCMAKE_C_FLAGS=-O1 && cmake --build built && built/simulation; } >log 2>&1 ||
        { cat log && fail "the CMake snippets no longer work"; }
    grep -q ferry_add_budget_test CMakeLists.txt || return 0
    { cmake --build built --target record-transfers && (cd built && ctest --no-tests=error); } >log 2>&1 ||
        { cat log && fail "the budget's test in CMake no longer works"; }
}

unset MAKEFLAGS
$CC $c_flags -rdynamic -o "$tree/callers" "$here/callers.c" $flags $(pkg-config --cflags --libs cunit) -ldl
pages=$(cd "$tree" && find README.md docs -name '*.md' | LC_ALL=C sort)
count=0
make_project
for page in $pages; do check_page "$page"; done
check_cmake
if sed -n 's/^\([^# ]\+\) *|.*/\1/p' "$here/$release/snippets" | grep -vxFf "$tree/listed"; then
    fail "its manual has no snippets of those names"
fi
echo "Release $release: $count snippets of its manual work."

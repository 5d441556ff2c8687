#!/bin/sh
# Checks that programs built against each release still work with this build. It builds the release from git,
# compares the two ABIs with libabigail, and runs the release's example programs, unchanged, on this
# build's libraries.
set -eu
root=$(mktemp -d)
trap 'rm -rf "$root"' EXIT
here=$SOURCE/tests/compatibility
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_rmaps_base_oversubscribe=1
export OMPI_MCA_btl=self,vader OMPI_MCA_pml=ob1 XDG_CACHE_HOME="$root"

fail() {
    echo "FAILED: $*"
    exit 1
}

build_release() {
    git -C "$SOURCE" cat-file -e "$1^{commit}" || fail "this clone lacks the commit $1: fetch the whole history"
    mkdir -p "$old/build"
    git -C "$SOURCE" archive "$1" | tar -x -C "$old"
    cd "$old/build"
    { autoreconf --install .. && ../configure --without-cuda CFLAGS='-O1 -g' && MAKEFLAGS='' make -j"$(nproc)"; } \
        >log 2>&1 || { tail -n 40 log && fail "release $release does not build"; }
}

# Functions may be added. Types that the public headers do not define are private, and may change.
compare_abi() {
    readelf -S "$BUILD/.libs/$1" | grep -q debug_info || fail "$1 was built without -g, so its types cannot be compared"
    abidiff --no-added-syms --suppressions "$here/private.abignore" --headers-dir1 "$old/include/ferry" \
        --headers-dir2 "$SOURCE/include/ferry" ".libs/$1" "$BUILD/.libs/$1" || fail "$1 breaks the ABI of $release"
}

# on_today COMMAND...: run COMMAND with this build's libraries in place of the release's.
on_today() {
    LD_PRELOAD=$today "$@"
}

# same_output COMMAND...: check that COMMAND prints the same with both builds, apart from timings.
same_output() {
    "$@" >released.txt
    on_today "$@" >today.txt
    sed -i -E 's/"[a-z_]*seconds": [^,}]*//g' released.txt today.txt
    [ -s today.txt ] || fail "$* printed nothing"
    diff released.txt today.txt || fail "$* gives another result than on release $release"
}

# over_budget PROGRAM...: check that this build's `ferry run` fails PROGRAM at the line of its deliberate
# download, under the release's budget file.
over_budget() {
    status=0
    "$BUILD/ferry" run --budget ../examples/relax.budget -- env LD_PRELOAD="$today" "$@" 2>log >/dev/null || status=$?
    if [ $status != 3 ] || ! grep -q 'to_host .*examples/.*\.c:[0-9]' log; then
        cat log
        fail "$* did not fail its budget at a line"
    fi
}

run_examples() {
    today=$BUILD/.libs/libferry.so.0
    on_today ldd examples/relax | grep -q "$old.*libferry" && fail "the examples still load the release's library"
    for FERRY_BACKEND in host sim; do
        export FERRY_BACKEND
        same_output examples/relax
        same_output examples/plain-cuda
        same_output examples/solve --json
        same_output examples/solve --json --method bicgstab
        same_output env OMP_NUM_THREADS=1 examples/landau --json --particles 100000
    done
    "$BUILD/ferry" run -o none --budget ../examples/relax.budget -- env LD_PRELOAD="$today" examples/relax
    over_budget examples/relax-planted
    over_budget examples/plain-cuda --planted
    [ -x examples/heat ] || { echo "SKIPPED: the MPI example, since there is no MPI" && return; }
    today="$today $BUILD/.libs/libferry-mpi.so.0"
    same_output timeout 120 mpirun -n 2 examples/heat --implicit
}

grep -v '^#' "$here/releases" >"$root/releases"
while read -r release commit; do
    old=$root/$release
    build_release "$commit" </dev/null
    compare_abi libferry.so
    [ ! -f .libs/libferry-mpi.so ] || compare_abi libferry-mpi.so
    run_examples </dev/null
    echo "Release $release: the ABI is kept, and its examples give the same results."
done <"$root/releases"

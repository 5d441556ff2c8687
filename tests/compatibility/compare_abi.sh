#!/bin/sh
# compare_abi.sh RELEASE TREE: build the release in TREE, compare its libraries with this build's, and run its example
# binaries on this build's libraries. A release with today's soname must pass; a change that fails needs a new soname.
set -eu
here=$SOURCE/tests/compatibility

fail() {
    echo "FAILED: $*"
    exit 1
}

mkdir -p "$2/build"
cd "$2/build"
{ autoreconf --install .. && ../configure --without-cuda CFLAGS='-O1 -g' &&
    MAKEFLAGS='' make -j"$(nproc)"; } >log 2>&1 || { tail -n 40 log && fail "release $1 does not build"; }

# Functions may be added. Types that the public headers do not define are private, and may change.
todays_libraries=
for library in .libs/libferry*.so.[0-9]; do
    readelf -S "$BUILD/$library" | grep -q debug_info || fail "$library was built without -g, so its types cannot be compared"
    abidiff --no-added-syms --suppressions "$here/private.abignore" --headers-dir1 "$2/include/ferry" \
        --headers-dir2 "$SOURCE/include/ferry" "$library" "$BUILD/$library" ||
        fail "$library breaks the ABI of release $1: raise the soname in configure.ac"
    todays_libraries="$todays_libraries $BUILD/$library"
done

# The binaries look for their libraries here, by their run path.
for library in $todays_libraries; do
    cp --remove-destination "$library" "$(realpath ".libs/$(basename "$library")")"
done
"$here/run_examples.sh" "$1" "$2/examples" examples
echo "Release $1: the ABI is kept."

#!/bin/sh
# Checks that a program which follows a release's manual keeps working. It installs this build, takes each release's
# examples and snippets from git, builds them against that installation, and runs them. Only a release with today's
# soname is itself built, to compare the ABI. stored_files.c, in the suite, opens the files that each release wrote.
set -eu
root=$(mktemp -d)
trap 'rm -rf "$root"' EXIT
here=$SOURCE/tests/compatibility
cd "$root"

fail() {
    echo "FAILED: $*"
    exit 1
}

install_ferry() {
    MAKEFLAGS='' $MAKE -s -C "$BUILD" install DESTDIR="$root/staged" >log 2>&1 || { cat log && fail "make install"; }
    mv "$(dirname "$(find staged -type d -name bin ! -path '*/sim-toolkit/*')")" prefix
    PKG_CONFIG_PATH=$(dirname "$(find "$root/prefix" -name ferry.pc)")
    export PKG_CONFIG_PATH CMAKE_PREFIX_PATH="$root/prefix" PATH="$root/prefix/bin:$root/environment/bin:$PATH"
}

# setuptools writes into the folder that it packs, so it gets a copy.
install_python_package() {
    python3 -m venv environment
    mkdir source
    (cd "$SOURCE" && git ls-files -co --exclude-standard | tar -c -T -) | tar -x -C source
    FERRY_BUILD=$BUILD environment/bin/pip install --no-compile ./source numba pytest >log 2>&1 ||
        { tail -n 40 log && fail "the Python package does not install"; }
}

# soname_number TREE: empty for a release before the number had this name.
soname_number() {
    sed -n 's/.*\[SONAME_NUMBER\], \[\([0-9]*\)\].*/\1/p' "$1/configure.ac"
}

install_ferry
install_python_package
export XDG_CACHE_HOME="$root" FERRY_BACKEND=sim OMP_WAIT_POLICY=passive
grep -v '^#' "$here/releases" >releases
while read -r release commit <&3; do
    git -C "$SOURCE" cat-file -e "$commit^{commit}" || fail "this clone lacks the commit $commit: fetch the whole history"
    tree=$root/$release
    mkdir "$tree"
    git -C "$SOURCE" archive "$commit" | tar -x -C "$tree"
    "$here/build_examples.sh" "$tree/examples"
    "$here/run_examples.sh" "$release" "$tree/examples" "$tree/examples"
    "$here/run_snippets.sh" "$release" "$tree"
    if [ "$(soname_number "$tree")" = "$(soname_number "$SOURCE")" ]; then
        "$here/compare_abi.sh" "$release" "$tree"
    else
        echo "Release $release has another soname, so its ABI is not compared."
    fi
done 3<releases

#!/bin/sh
# Installs into a scratch folder, and builds and runs a program there with pkg-config alone.
set -eu
root=$(mktemp -d)
trap 'rm -rf "$root"' EXIT
MAKEFLAGS='' $MAKE -s -C "$BUILD" install DESTDIR="$root" >/dev/null 2>&1
cd "$root"
PKG_CONFIG_LIBDIR=$(dirname "$(find "$root" -name ferry.pc)")
export PKG_CONFIG_LIBDIR PKG_CONFIG_SYSROOT_DIR="$root" PKG_CONFIG_ALLOW_SYSTEM_CFLAGS=1 PKG_CONFIG_ALLOW_SYSTEM_LIBS=1
export LD_LIBRARY_PATH="$PKG_CONFIG_LIBDIR/..${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
ferry=$(find "$root" -type f -name ferry)
flags=$(pkg-config --cflags --libs ferry)

# shellcheck disable=SC2086 # the flags are lists of words
$CC $CFLAGS -O2 -g0 -Wall -Wextra -Werror -o solve "$SOURCE/examples/solve.c" $flags -lm
"$ferry" run --backend sim -- ./solve 2>&1 | tee log
grep -q 'solver_check.*solve\.c:[0-9]*$' log
# shellcheck disable=SC2086 # the same; with a toolkit, this build sees its headers and does not link it
$CC $CFLAGS $CUDA_CPPFLAGS -Wall -Wextra -Werror -o plain "$SOURCE/examples/plain_cuda.c" $flags
FERRY_BACKEND=sim ./plain
"$ferry" info | tee log
if grep -q 'ferry-cuda.so' log; then exit 1; fi

for header in "$SOURCE"/include/ferry/*.h; do
    # shellcheck disable=SC2046 # the same
    echo "#include <ferry/${header##*/}>" | $CC -std=c11 -Wall -Wextra -Wpedantic -Werror -fsyntax-only $(pkg-config --cflags ferry) -xc -
done

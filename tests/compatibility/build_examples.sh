#!/bin/sh
# build_examples.sh FOLDER: build a release's examples in their folder, against the installed Ferry, under the names
# that the release's own build gives them.
# shellcheck disable=SC2046,SC2086 # flags are lists of words
set -eu
cd "$1"

# build PROGRAM SOURCE PACKAGE [FLAG]
build() {
    $CC -O1 -g -fopenmp -Werror=implicit-function-declaration -Werror=incompatible-pointer-types ${4:-} -o "$1" "$2" \
        $(pkg-config --cflags --libs "$3") -lm
}

for source in *.c; do
    case $source in
    heat.c) ! pkg-config --exists ferry-mpi || build heat heat.c ferry-mpi ;;
    plain_cuda.c) build plain-cuda plain_cuda.c ferry -DFERRY_NO_CUDA_HEADERS ;;
    *) build "${source%.c}" "$source" ferry ;;
    esac
done
build relax-planted relax.c ferry -DPLANTED_DOWNLOAD

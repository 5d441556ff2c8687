#!/bin/sh
# Builds the MPI library against MPICH, and runs tests/programs/ranks.c on two ranks.
set -eu
command -v mpicc.mpich >/dev/null || { echo "SKIPPED: MPICH is not installed" && exit 77; }
root=$(mktemp -d)
trap 'rm -rf "$root"' EXIT
cd "$root"
# shellcheck disable=SC2086 # the flags are a list of words
MPICH_CC=$CC mpicc.mpich $CFLAGS -std=c11 -Wall -Wextra -Wno-missing-field-initializers -Werror -include "$BUILD/config.h" \
    -I"$SOURCE/include" -I"$SOURCE/lib" -I"$SOURCE/kernels" "$SOURCE"/lib/array/mpi/*.c "$SOURCE/lib/base/list.c" \
    "$SOURCE/tests/programs/ranks.c" -o ranks \
    -L"$BUILD/.libs" -Wl,-rpath,"$BUILD/.libs" -lferry -lm
FERRY_BACKEND=sim FERRY_SAVE=run.json UCX_TLS=self,posix timeout 120 mpiexec.mpich -n 2 ./ranks buffer halos migration mismatches unsigned | tee log
[ "$(grep -c passed log)" = 10 ] && [ -f run.0.json ] && [ -f run.1.json ]

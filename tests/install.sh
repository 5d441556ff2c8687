#!/bin/sh
# Installs Ferry, moves the prefix, and uses it from outside the checkout: with pkg-config and CMake, from C, C++
# and Fortran. A check whose tool is missing is skipped, with a message.
# shellcheck disable=SC2086,SC2046 # flags are lists of words
set -eu
root=$(mktemp -d)
trap 'rm -rf "$root"' EXIT
MAKEFLAGS='' $MAKE -s -C "$BUILD" install DESTDIR="$root/staged" >/dev/null 2>&1
cd "$root"
mv "$(dirname "$(find staged -type d -name bin ! -path '*/sim-toolkit/*')")" moved
PKG_CONFIG_PATH=$(dirname "$(find "$root/moved" -name ferry.pc)")
export PKG_CONFIG_PATH PATH="$root/moved/bin:$PATH" XDG_CACHE_HOME="$root" FERRY_BACKEND=sim
flags=$(pkg-config --cflags --libs ferry)
cp -r "$SOURCE/tests/bindings" project
chmod -R u+w project

has() {
    command -v "$1" >/dev/null || { echo "SKIPPED: $1 is not installed" && return 1; }
}

# expect_ledger PROGRAM SOURCE: check that PROGRAM passes, and that its profile has five steps, each with a
# download at the line of SOURCE that is marked "planted".
expect_ledger() {
    ferry run -o none --save run.json -- "$1" | grep passed
    line=$(grep -n planted "project/$2" | cut -d: -f1)
    grep -q '"step"\], "tag": "app", "calls": 5,' run.json
    grep -q "\"to_host\", \"count\": 5, .*$2\", \"line\": $line, .*\"step\"\]" run.json
    if grep 'nesting\|"unfinished": [1-9]' run.json; then exit 1; fi
}

$CC $CFLAGS -O2 -g0 -Wall -Wextra -Werror -o program project/program.c $flags
expect_ledger ./program program.c
# The profiler works alone, and brings no other library of Ferry's, no OpenMP and no hwloc.
$CC $CFLAGS -Wall -Wextra -Werror -o alone_profiler project/profiler.c $(pkg-config --cflags --libs ferry-profile)
ferry run -o none --save run.json -- ./alone_profiler | grep passed
grep -q '"step"\], "tag": "app", "calls": 5,' run.json
if ldd alone_profiler moved/lib*/ferry/ferry-inject.so | grep -E 'libferry\.|omp\.so|hwloc'; then exit 1; fi
# -lferry alone gives both libraries.
$CC $CFLAGS -o both project/program.c $(pkg-config --cflags --libs-only-L ferry) -lferry -lm
# If a CUDA toolkit is installed, the example compiles against its headers but links no CUDA library.
$CC $CFLAGS $CUDA_CPPFLAGS -Wall -Wextra -Werror -o plain "$SOURCE/examples/plain_cuda.c" $flags
./plain
ferry info | tee log
if grep -q 'ferry-cuda.so' log; then exit 1; fi
grep -q '^\\fB\\&\\-\\-device\\-time, FERRY_DEVICE_TIME' moved/share/man/man1/ferry.1
if pkg-config --exists ferry-mpi; then
    $CC $CFLAGS -Wall -Werror -o heat "$SOURCE/examples/heat.c" $(pkg-config --cflags --libs ferry-mpi)
fi

if [ -x moved/bin/ferry-nvcc ]; then
    cat >twice.cu <<'END'
#include <cstdio>
__global__ void twice(int *x) { *x *= 2; }
int main() {
    int x = 21, *d;
    cudaMalloc(&d, sizeof x);
    cudaMemcpy(d, &x, sizeof x, cudaMemcpyHostToDevice);
    twice<<<1, 1>>>(d);
    cudaMemcpy(&x, d, sizeof x, cudaMemcpyDeviceToHost);
    printf("%d\n", x);
}
END
    if [ "${CFLAGS#*sanitize}" = "$CFLAGS" ]; then
        ferry-nvcc -o twice twice.cu
        [ "$(ferry run -- ./twice 2>log)" = 42 ]
        grep -q 'to_host .*twice.cu:8' log
    fi
fi

# Each header compiles alone, and each C snippet of the manual compiles unchanged.
mkdir alone snippets
for header in moved/include/ferry/*.h; do
    name=$(basename "$header" .h)
    printf '#include <ferry/%s.h>\nextern int not_empty;\n' "$name" >"alone/$name.c"
done
"$SOURCE/tests/snippets.sh" c snippets/ .c
includes="$(pkg-config --cflags ferry) $(pkg-config --silence-errors --cflags ferry-mpi || true) -DOMPI_SKIP_MPICXX"
for compiler in 'gcc -std=c11' 'clang -std=c11' 'g++ -xc++ -std=c++17' 'clang++ -xc++ -std=c++17'; do
    if has ${compiler%% *}; then
        $compiler -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Werror -fsyntax-only $includes alone/*.c
    fi
done
$CC -std=c11 -Wall -Wextra -Wno-missing-field-initializers -Wpedantic -Werror -fsyntax-only $includes snippets/*.c
if [ -n "$CUDA_CPPFLAGS" ] && has nvcc; then
    cat alone/*.c >all.cu
    nvcc -std=c++17 -Werror all-warnings -Xcompiler=-Wall,-Wextra,-Werror $includes -c all.cu
    [ "${CFLAGS#*sanitize}" != "$CFLAGS" ] || nvcc -o pairs "$SOURCE/tests/programs/pairs.cu" $flags
fi

# The README's program runs, and its download is reported at the line that the README shows.
cmp snippets/1.c "$SOURCE/examples/step.c"
c++ $CFLAGS -xc++ -fsyntax-only $includes snippets/1.c
$CC $CFLAGS -o step snippets/1.c $flags
ferry run -- ./step 2>&1 | grep " snippets/1.c:$(sed -n 's/.*step\.c:\(.*\): A download in every step.*/\1/p' "$SOURCE/README.md"): A download in every step"
if [ -f moved/include/ferry/ferry.f90 ] && has gfortran; then
    "$SOURCE/tests/snippets.sh" fortran snippets/ .F90
    gfortran $CFLAGS -o relax $(pkg-config --variable=fortran_module ferry) snippets/1.F90 $flags
    ferry run -- ./relax 2>&1 | grep "to_host .* 24 B .* step .*snippets/1.F90:$(grep -n FERRY_HERE snippets/1.F90 | cut -d: -f1)$"
    sed 's/sums(3)/sums(3, 2)/; /ferry_reduce/d; s/(sums, by_column/(sums, a/' snippets/1.F90 >transposed.F90
    gfortran $CFLAGS -o transposed $(pkg-config --variable=fortran_module ferry) transposed.F90 $flags
    ./transposed 2>&1 | grep 'transposed.F90:.* another shape: (3, 2), not (2, 3)'
    $CC $CFLAGS -c project/kernels.c $(pkg-config --cflags ferry)
    gfortran $CFLAGS -fdefault-integer-8 -o long $(pkg-config --variable=fortran_module ferry) project/program.F90 kernels.o $flags
    ./long
fi

[ "${CFLAGS#*sanitize}" != "$CFLAGS" ] || "$SOURCE/tests/manual.sh"
"$SOURCE/tests/snippets.sh" cpp snippets/ .cpp
for compiler in g++ clang++; do
    ! has $compiler || $compiler -std=c++17 -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Werror -fsyntax-only $includes snippets/*.cpp
done

has cmake || exit 0
"$SOURCE/tests/snippets.sh" cmake snippets/ .cmake docs/reference/building.md docs/check/ci.md
echo 'add_executable(simulation ../snippets/1.c)
include(../snippets/1.cmake)
include(../snippets/2.cmake)' >>project/CMakeLists.txt
FFLAGS=$CFLAGS CXXFLAGS=$CFLAGS cmake -S project -B built -DCMAKE_PREFIX_PATH="$root/moved" >/dev/null
MAKEFLAGS='' cmake --build built >/dev/null
# The manual's budget test holds once it is recorded, and fails at the line when the budget allows less.
MAKEFLAGS='' cmake --build built --target record-transfers >/dev/null
(cd built && ctest >/dev/null)
sed -i '/to_host/d' project/step.budget
(cd built && GITHUB_ACTIONS=true GITHUB_WORKSPACE=$root ctest --output-on-failure 2>&1) | grep '^::error file=snippets/1.c,line='
built/profiler_alone | grep passed
expect_ledger built/in_c program.c
expect_ledger built/in_cpp program.cpp
if [ -f moved/include/ferry/ferry.f90 ] && has gfortran; then
    expect_ledger built/in_fortran program.F90
    grep -q 'libdw *no' log || grep -q "program.F90\", \"line\": $(grep -n unwound project/program.F90 | cut -d: -f1)," run.json
fi
if [ -x built/ranks ] && has mpirun; then
    OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_rmaps_base_oversubscribe=1 OMPI_MCA_btl=self,vader \
        OMPI_MCA_pml=ob1 timeout 120 mpirun -n 2 built/ranks >log
    [ "$(grep -c passed log)" = 2 ]
fi

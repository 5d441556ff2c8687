#!/bin/sh
# Holds the compiled files to docs/internals/architecture.md: the three parts use each other one way, no files call each
# other in a circle, each client keeps to its own interface, and the libraries export what their headers declare.
# shellcheck disable=SC2086,SC2046 # lists of objects and headers, whose names have no blanks
set -eu
cd "$SOURCE"
failed=0

# symbols OBJECT...: a line "FILE: NAME TYPE" for each symbol that an object defines or uses.
symbols() {
    (cd "$BUILD" && nm --print-file-name --portability --extern-only $(printf '%s\n' "$@" | sed 's,\([^/]*\)\.lo$,.libs/\1.o,'))
}
used() { symbols "$@" | awk '$3 == "U" { print $2 }' | sort -u; }
defined() { symbols "$@" | awk '$3 ~ /^[TDBR]$/ { print $2 }' | sort -u; }

# none WHY NAMES: fail unless NAMES is empty.
none() {
    [ -z "$2" ] || { printf 'FAILED: %s:\n%s\n' "$1" "$2" && failed=1; }
}

# apart WHY USERS OWNERS: no object of USERS uses a symbol that one of OWNERS defines.
apart() {
    none "$1" "$(used $2 | grep -Fxv "$(defined $2)" | grep -Fx "$(defined $3)" || true)"
}

apart "the profiler uses the devices or the arrays" "$BASE_OBJECTS $PROFILE_OBJECTS" "$DEVICE_OBJECTS $ARRAY_OBJECTS"
apart "the devices use the arrays" "$DEVICE_OBJECTS" "$ARRAY_OBJECTS"
[ ! -f "$BUILD/ferry-nvcc" ] || apart "the simulated device uses the arrays" "$CUDART_OBJECTS $NVCC_OBJECTS" "$ARRAY_OBJECTS"

# number.c keeps only a handle of the "C" locale.
none "these files of libbase keep state, of which each library would have a copy" \
    "$(nm --print-file-name "$BUILD/.libs/libbase.a" | grep ' [bB] ' | grep -v 'number\.o:\|__odr_asan\|__gcov' || true)"

# needs_none FILE PATTERN: the binary links no library whose name matches.
needs_none() {
    none "$1 links a library that it must do without" "$(readelf -d "$BUILD/.libs/$1" | grep -E "NEEDED.*\[lib($2)" || true)"
}
optional='mpi|cu|nvrtc|dw|jansson'
needs_none libferry-profile.so "$optional|ferry|g?omp|hwloc"
needs_none ferry-inject.so "$optional|ferry\.|g?omp|hwloc"
needs_none "$(cd "$BUILD/.libs" && echo libferry.so.[0-9])" "$optional"

# A library that is loaded by dlopen takes its thread-local data from a reserve of about 1.6 KiB. PyTorch and OpenMP
# need some of that too.
tls_bytes=0
for library in "$BUILD"/.libs/libferry.so.[0-9] "$BUILD/.libs/libferry-profile.so"; do
    tls_bytes=$((tls_bytes + $(readelf -lW "$library" | awk '$1 == "TLS" { size = $6 } END { print size ? size : 0 }')))
done
[ $tls_bytes -le 512 ] || none "the libraries have too much thread-local data" "$tls_bytes bytes"

# acyclic OBJECT...: no two of one binary's files use each other's symbols, directly or through other files.
# There are no exceptions. Where a lower layer must reach a higher one, it is given a function pointer.
acyclic() {
    uses=$(symbols "$@" | awk '
        $3 == "U" { user[++count] = $1; symbol[count] = $2 }
        $3 ~ /^[TDBR]$/ { owner[$2] = $1 }
        END { for (i = 1; i <= count; i++) if (symbol[i] in owner) print user[i], owner[symbol[i]] }')
    if [ -z "$uses" ] || ! echo "$uses" | tsort >/dev/null; then
        echo "FAILED: those files call each other in a circle, or nm could not read $1"
        failed=1
    fi
}

# shellcheck disable=SC2086 # each variable is a list of objects
{
    acyclic $BASE_OBJECTS $PROFILE_OBJECTS $DEVICE_OBJECTS $ARRAY_OBJECTS
    acyclic $COMMAND_OBJECTS
    [ ! -f "$BUILD/.libs/ferry-cuda.so" ] || acyclic $CUDA_OBJECTS
    [ ! -f "$BUILD/.libs/libferry-mpi.so" ] || acyclic $MPI_OBJECTS
    [ ! -f "$BUILD/ferry-nvcc" ] || { acyclic $NVCC_OBJECTS && acyclic $CUDART_OBJECTS; }
}

# setuptools builds the Python extension, so its objects are compiled here, with only the public headers in reach.
python_headers=$(python3 -c 'import sysconfig; print(sysconfig.get_path("include"))' || true)
if [ -f "$python_headers/Python.h" ]; then
    extension=$(mktemp -d)
    (cd "$extension" && $CC -c -include "$BUILD/config.h" -I"$SOURCE/include" -I"$python_headers" "$SOURCE"/bindings/python/*.c)
    acyclic "$extension"/*.o
    rm -r "$extension"
fi

private_imports() { nm -D --undefined-only "$@" | sed -n 's/.* ferry_private_[0-9.]*_//p' | sort -u; }
private_exports() { cat "$@" | grep -oE 'PRIVATE_EXPORT\([a-z_]+\)' | sed 's/.*(\(.*\))/\1/' | sort -u; }

# client FILE HEADER...: beyond the public interface, the binary uses only what these headers in lib/ export.
client() {
    file=$1
    shift
    [ ! -f "$BUILD/$file" ] || none "$file goes beyond its interface" \
        "$(private_imports "$BUILD/$file" | grep -Fxv "$(cd lib && private_exports "$@")" || true)"
}
client .libs/ferry-inject.so profile/observe/inject_interface.h
client .libs/libferry-mpi.so array/interop/mpi_interface.h base/error.h
client nvcc/libferry-cudart.so ../kernels/host/fftw.h \
    device/simulator/interface.h device/simulator/hazards.h profile/observe/nvtx/ranges.h profile/observe/sources.h \
    base/clock.h base/library_names.h device/backend/sim/allocations.h profile/ledger/hazard_coverage.h \
    profile/ledger/blind_spot.h profile/ledger/program_error.h base/error.h base/job.h base/notes.h base/short_name.h \
    base/site.h base/text.h profile/check/budget_check.h profile/process/imports.h

# exports "LIBRARY..." HEADER...: the libraries export exactly the public names that the headers declare.
exports() {
    exported=$(cd "$BUILD/.libs" && nm -D --defined-only $1 | awk 'NF == 3 && $3 !~ /^ferry_private_/ { print $3 }' | sort)
    shift
    declared=$(cat "$@" | tr '\n' ' ' | grep -oE '[ /;}]FERRY_API [^;#]*;' | sed 's/__attribute__(([^ ]*))//' |
        sed -E 's/^[^(]*(ferry_[a-z0-9_]+) *[(;].*/\1/' | sort -u)
    none "the headers and the exports differ in" "$(printf '%s\n%s\n' "$exported" "$declared" | sort | uniq -u)"
}
exports libferry-profile.so $(sed -n 's,^#include <\(.*\)>,include/\1,p' include/ferry/profiler.h)
exports "libferry.so.[0-9] libferry-profile.so" $(find include/ferry -name '*.h' ! -name mpi.h)
[ ! -f "$BUILD/.libs/libferry-mpi.so" ] || exports libferry-mpi.so include/ferry/mpi.h
exit $failed

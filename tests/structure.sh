#!/bin/sh
# Holds the design of docs/internals/architecture.md in place: layers depend one way, no files call each other in a circle,
# nothing goes round the gates, and the library exports exactly what its headers declare.
set -eu
cd "$SOURCE"
failed=0

# absent WHY PATTERN ALLOWED FOLDER...: outside comments, only files that match ALLOWED may match PATTERN.
absent() {
    why=$1 pattern=$2 allowed=$3
    shift 3
    if grep -rnE --include='*.[ch]' --include='*.cu' --include='*.cuh' "$pattern" "$@" |
        grep -vE "^($allowed):|^[^:]*:[0-9]+: *(/\*|\* )"; then
        echo "FAILED: $why"
        failed=1
    fi
}

# only_in WHY PATTERN ALLOWED: the same for the whole library, where the pattern must also occur, or a
# renaming would leave the check empty.
only_in() {
    grep -rqE "$2" lib kernels || { echo "FAILED: nothing matches $2" && failed=1; }
    absent "$1" "$2" "$3" lib kernels tools
}

# layer FOLDER BELOW...: the files in FOLDER include only its own headers and those of the folders BELOW. A name that
# ends in a slash stands for a folder and all those inside it.
layers=
layer() {
    folder=$1
    layers="$layers $folder"
    shift
    allowed=$(echo "${folder#lib/}" "$@" | sed -E 's,/( |$),(/[a-z_]+)*\1,g; s, ,|,g')
    if find "$folder" -maxdepth "$([ "${folder%/}" = "$folder" ] && echo 1 || echo 9)" -type f \
        \( -name '*.[ch]' -o -name '*.cu*' \) -exec grep -HnE '^#include "[a-z_]*/' {} + |
        grep -vE "#include \"($allowed)/[a-z_]*\."; then
        echo "FAILED: $folder includes a layer that is not below it"
        failed=1
    fi
}

layer lib/base
layer kernels/ base common host cuda

layer lib/profile/callsite base
layer lib/profile/region base
layer lib/profile/ledger base profile/region
layer lib/profile/check base profile/region profile/ledger
layer lib/profile/analysis base profile/region profile/ledger
recorded='base profile/region profile/ledger profile/check profile/analysis'
layer lib/profile/transfer "$recorded" profile/callsite
layer lib/profile/report "$recorded"
layer lib/profile/observe/ "$recorded" profile/callsite profile/transfer profile/report
layer lib/profile/process base profile/ host device/ array/
layer lib/profile/inject base profile/process

profiler="$recorded profile/callsite profile/transfer"
layer lib/device/backend/ base common host cuda
layer lib/device/context "$profiler" device/backend/
layer lib/device/queue "$profiler" device/backend/ device/context
devices="$profiler device/backend/ device/context device/queue"
layer lib/device/diagnose "$devices"
layer lib/device/memory "$devices"
layer lib/device/simulator "$devices" device/memory
layer lib/device/interop "$devices" device/memory device/simulator profile/observe
absent "the simulated device's interface includes more than lib/base" '#include "(array|device|profile|common|host)/' '' \
    /dev/null lib/device/simulator/interface.h
absent "libferry-cudart goes round the simulated device's interface" '#include "device/([^s]|simulator/[^i])' '' nvcc/runtime

layer lib/array "$devices" device/memory
layer lib/array/placement "$devices"
layer lib/array/ops "$devices" array
layer lib/array/interop "$devices" device/memory array
layer lib/array/user_kernel "$devices" common array
layer lib/array/solver "$devices" array array/ops
layer lib/array/mpi base profile/process

layer nvcc/rewrite base rewrite
layer nvcc/driver base rewrite driver
layer nvcc/runtime base profile/process device/simulator runtime
layer tools "$recorded" profile/report profile/process
for folder in lib/*/*/; do
    echo "$layers " | grep -qE " ${folder%/}/? " || { echo "FAILED: $folder has no place among the layers" && failed=1; }
done
absent "a report or the command reads the state of a running program" \
    '#include "profile/(region/(registry|stack|thread|live_paths)|ledger/state|check/guard)\.h' '' lib/profile/report tools
absent "CUPTI's types are used outside its folder" 'CUpti_|cupti\.h>' 'lib/profile/observe/cupti/.*' lib tools
absent "a public header includes CUDA" '#include <cu' include/ferry/cuda_compat.h include

# A command flows one way: gate, device time, execute, backend. Then the gate records it.
only_in "a backend's copy, wait or launch is called outside execute.c" 'ops->(transfer|launch)' lib/device/queue/execute.c
only_in "a stream is drained other than to close it" 'ops->drain_stream' lib/device/context/context.c
only_in "a backend's memory is taken outside the allocation gate" 'ops->memory' lib/device/context/storage.c
only_in "a command is executed outside lib/device/queue" '\<execute\(' 'lib/device/queue/.*'
only_in "a command is timed outside the gates and the replay" 'device_time_execute\(' \
    'lib/device/queue/(device_time.[ch]|submit_launch.c|submit_transfer.c|replay.c)'
only_in "an entry is written outside transfer.c" 'ledger_record\(' 'lib/profile/transfer/(counters.[ch]|transfer.c)'
only_in "a transfer's guards are asked outside transfer.c" 'guard_admit\(' 'lib/profile/(check/guard.[ch]|transfer/transfer.c)'
only_in "a host kernel is run outside a backend" 'host_(run|copy)\(' 'kernels/host/.*|lib/device/backend/(host|sim)/.*'
only_in "a CUDA copy or wait is outside transfer.c and wait.c" 'cu(da)?(Memcpy|[A-Za-z]*Synchronize)[A-Za-z]*[(,]' \
    'lib/device/backend/cuda/(transfer|wait).c'
only_in "CUDA memory is taken outside memory.c" 'cu(da)?(Malloc|MemAlloc|HostAlloc|Free)[A-Za-z]*[(,]' 'lib/device/backend/cuda/memory.c'
only_in "a CUDA kernel is started outside the launch code" '<<<|[^"]cu(da)?(Graph)?Launch' \
    'kernels/cuda/launch.cuh|lib/device/backend/cuda/(launch.c|user.c|driver.h)'

# acyclic OBJECT...: no two of one binary's files use each other's symbols, directly or through other files.
# There are no exceptions. Where a lower layer must reach a higher one, it is given a function pointer.
acyclic() {
    objects=$(printf '%s\n' "$@" | sed 's,\([^/]*\)\.lo$,.libs/\1.o,')
    # shellcheck disable=SC2086 # the objects' names have no blanks
    uses=$(cd "$BUILD" && nm --print-file-name --portability --extern-only $objects | awk '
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
    acyclic $LIBRARY_OBJECTS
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

if find include lib kernels tools nvcc bindings examples bench tests -regex '.*\.\(c\|h\|cu\|cuh\|cpp\)' \
    -exec awk 'FNR == 1 && !/^\/\*/ { print FILENAME }' {} + | grep .; then
    echo "FAILED: those files do not open with a comment that says what they are for"
    failed=1
fi

if grep -rnE '\<(strn?casecmp|strcasestr|to(upper|lower)|is(alpha|alnum|upper|lower|blank|space|print|punct)|atof)\(' lib tools; then
    echo "FAILED: those calls depend on the program's locale: use lib/base/ascii.h or number.h"
    failed=1
fi

# exports LIBRARY HEADER...: its map, its headers and what it exports name the same functions.
exports() {
    library=$1
    shift
    listed=$(sed -n 's/^ *\(ferry_[a-z0-9_]*\);/\1/p' "lib/$library.map" | sort)
    exported=$(nm -D --defined-only "$BUILD/.libs/lib$library.so" | awk '$2 != "A" { print $3 }' | sed 's/@@FERRY_.*//' | sort)
    declared=$(cat "$@" | tr '\n' ' ' | grep -oE '[ /;}]FERRY_API [^;#]*;' | sed 's/__attribute__(([^ ]*))//' |
        sed -E 's/^[^(]*(ferry_[a-z0-9_]+) *[(;].*/\1/' | sort -u)
    for other in "$exported" "$declared"; do
        if [ "$listed" != "$other" ]; then
            echo "FAILED: lib/$library.map, the headers and the library's exports differ in:"
            printf '%s\n%s\n' "$listed" "$other" | sort | uniq -u
            failed=1
        fi
    done
}

# shellcheck disable=SC2046 # the headers' names have no blanks
exports ferry $(find include/ferry -name '*.h' ! -name mpi.h) lib/profile/process/private_api.h \
    lib/device/simulator/interface.h
[ ! -f "$BUILD/.libs/libferry-mpi.so" ] || exports ferry-mpi include/ferry/mpi.h
if readelf -d "$BUILD/.libs/libferry.so" | grep -E 'NEEDED.*lib(mpi|cu|nvrtc|dw|jansson)'; then
    echo "FAILED: the core links an optional library"
    failed=1
fi
exit $failed

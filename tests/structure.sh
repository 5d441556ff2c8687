#!/bin/sh
# Holds the design in place: layers depend one way, nothing goes round the gates, and the library exports
# exactly what its headers declare.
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

absent "CUPTI's types are used beyond the edge" 'CUpti_|cupti\.h>' 'lib/observe/cupti/.*' lib tools
absent "a public header includes CUDA" '#include <cu' include/ferry/cuda_compat.h include

only_in "a copy or wait goes round the transfer gate" 'transfer_gate[^ ;]' lib/queue/submit_transfer.c
only_in "a kernel goes round the launch gate" 'launch_gate[^ ;]' lib/queue/execute.c
only_in "memory goes round the allocation gate" 'memory_gate[^ ;]' lib/device/storage.c
only_in "an entry is written outside the transfer gate" 'ledger_record\(' 'lib/ledger/ledger.[ch]|lib/queue/submit_transfer.c'
only_in "a host kernel is run outside a backend" 'host_(run|copy)\(' 'kernels/host/.*|lib/backend/(host|sim)/.*'
only_in "a CUDA copy or wait is outside transfer.c" 'cu(da)?(Memcpy|[A-Za-z]*Synchronize)[A-Za-z]*[(,]' \
    'lib/backend/cuda/transfer.c'
only_in "CUDA memory is taken outside memory.c" 'cu(da)?(Malloc|MemAlloc|HostAlloc|Free)[A-Za-z]*[(,]' 'lib/backend/cuda/memory.c'
only_in "a CUDA kernel is started outside the launch code" '<<<|[^"]cu(da)?(Graph)?Launch' \
    'kernels/cuda/launch.cuh|lib/backend/cuda/(launch.c|user.c|driver.h)'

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
exports ferry $(find include/ferry -name '*.h' ! -name mpi.h) lib/process/private_api.h
[ ! -f "$BUILD/.libs/libferry-mpi.so" ] || exports ferry-mpi include/ferry/mpi.h
if readelf -d "$BUILD/.libs/libferry.so" | grep -E 'NEEDED.*lib(mpi|cu|nvrtc|dw|jansson)'; then
    echo "FAILED: the core links an optional library"
    failed=1
fi
exit $failed

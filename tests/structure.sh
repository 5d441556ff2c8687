#!/bin/sh
# Holds the sources to docs/internals/architecture.md: folders include only those below them, and nothing goes round
# the gates. tests/symbols.sh does the same for what the compiled files use and export.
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
layer lib/profile/loops base profile/ledger
layer lib/profile/check base profile/region profile/ledger profile/loops
layer lib/profile/analysis base profile/region profile/ledger profile/loops
recorded='base profile/region profile/ledger profile/loops profile/check profile/analysis'
layer lib/profile/transfer "$recorded" profile/callsite
layer lib/profile/report "$recorded"
layer lib/profile/observe/ "$recorded" profile/callsite profile/transfer profile/report
layer lib/profile/process base profile/
layer lib/profile/inject profile/observe

profiler="$recorded profile/callsite profile/transfer"
layer lib/device/backend/ base common host cuda
layer lib/device/context "$profiler" device/backend/
layer lib/device/queue "$profiler" device/backend/ device/context
devices="$profiler device/backend/ device/context device/queue"
layer lib/device/diagnose "$devices"
layer lib/device/memory "$devices"
layer lib/device/simulator "$devices" device/memory
layer lib/device/interop "$devices" device/memory device/simulator profile/observe
layer lib/device/process "$devices" device/diagnose device/memory device/simulator host profile/process

layer lib/array "$devices" device/memory
layer lib/array/placement "$devices" array/interop
layer lib/array/ops "$devices" array
layer lib/array/interop "$devices" device/memory array
layer lib/array/user_kernel "$devices" common array
layer lib/array/solver "$devices" array array/ops
layer lib/array/process "$devices" array array/placement array/user_kernel host profile/process
layer lib/array/mpi base common array/interop

layer nvcc/rewrite base rewrite
layer nvcc/driver base rewrite driver
layer nvcc/runtime base profile/check profile/ledger profile/process profile/observe/ device/simulator runtime
layer nvcc/libraries base profile/check profile/ledger device/simulator host runtime libraries
layer tools "$recorded" profile/report profile/process array/process
for folder in lib/*/*/; do
    echo "$layers " | grep -qE " ${folder%/}/? " || { echo "FAILED: $folder has no place among the layers" && failed=1; }
done
absent "a binding uses more than the public interface" 'ferry_private_|#include "[a-z_]*/' '' bindings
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
only_in "an entry is written outside transfer.c and allocations.c" 'ledger_record\(' 'lib/profile/transfer/(counters.[ch]|transfer.c|allocations.c)'
only_in "a transfer is recorded outside the gate, the replay, the observer and the accounts of CUDA's calls" \
    '\<transfer_(begin|end|record)\(' \
    'lib/profile/(transfer/transfer.[ch]|observe/.*)|lib/device/(queue/(submit_transfer|replay)|interop/cuda_account|simulator/interface).c'
only_in "a transfer's guards are asked outside transfer.c" 'guard_admit\(' 'lib/profile/(check/guard.[ch]|transfer/transfer.c)'
only_in "a host kernel is run outside a backend" 'host_(run|copy)\(' 'kernels/host/.*|lib/device/backend/(host|sim)/.*'
only_in "a CUDA copy or wait is outside transfer.c and wait.c" 'cu(da)?(Memcpy|[A-Za-z]*Synchronize)[A-Za-z]*[(,]' \
    'lib/device/backend/cuda/(transfer|wait).c|lib/profile/observe/cupti/calibration.c'
only_in "CUDA memory is taken outside memory.c" 'cu(da)?(Malloc|MemAlloc|HostAlloc|Free)[A-Za-z]*[(,]' 'lib/device/backend/cuda/memory.c'
only_in "a CUDA kernel is started outside the launch code" '<<<|[^"]cu(da)?(Graph)?Launch' \
    'kernels/cuda/launch.cuh|lib/device/backend/cuda/(launch.c|user.c|driver.h)'

if find include lib kernels tools nvcc bindings examples bench tests -regex '.*\.\(c\|h\|cu\|cuh\|cpp\)' \
    -exec awk 'FNR == 1 && !/^\/\*/ { print FILENAME }' {} + | grep .; then
    echo "FAILED: those files do not open with a comment that says what they are for"
    failed=1
fi

if grep -rnE '\<(strn?casecmp|strcasestr|to(upper|lower)|is(alpha|alnum|upper|lower|blank|space|print|punct)|atof)\(' lib tools; then
    echo "FAILED: those calls depend on the program's locale: use lib/base/ascii.h or number.h"
    failed=1
fi

# The architecture page has a row for each lock.
grep -rhoE '\<(mutex|pthread_mutex_t) [a-z_]*lock\>' lib kernels nvcc tools | cut -d' ' -f2 | sort -u | while read -r lock; do
    [ "$lock" = lock ] || grep -q "\`$lock\`" docs/internals/architecture.md || { echo "FAILED: $lock is in no document" && exit 1; }
done || failed=1
exit $failed

#!/bin/sh
# run_examples.sh RELEASE SOURCES PROGRAMS: run the commands of RELEASE/examples in the folder PROGRAMS, with the budgets
# in the folder SOURCES, and check the exit status and the output of each.
set -eu
export BUDGETS="$2" OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_rmaps_base_oversubscribe=1
export OMPI_MCA_btl=self,vader OMPI_MCA_pml=ob1
cd "$3"
grep -v '^#' "$SOURCE/tests/compatibility/$1/examples" | sed 's/ *| */|/g' >commands
count=0
while IFS='|' read -r command expected_status pattern <&3; do
    if [ "${command#mpirun}" != "$command" ] && { [ ! -x heat ] || ! command -v mpirun >/dev/null; }; then
        echo "SKIPPED: $command, since there is no MPI"
        continue
    fi
    status=0
    timeout 120 sh -c "$command" >log 2>&1 </dev/null || status=$?
    if [ $status != "$expected_status" ] || ! grep -qE "$pattern" log; then
        cat log
        echo "FAILED: release $1: \`$command\` exited with $status. It must exit with $expected_status, and print: $pattern"
        exit 1
    fi
    count=$((count + 1))
done 3<commands
echo "Release $1: $count runs of its examples give its results."

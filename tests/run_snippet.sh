#!/bin/sh
# run_snippet.sh FILE: run a shell snippet of the manual, and stop at the first line that fails. A line with the comment
# "# fails" must exit with 3, the status of a failed check. Exits with 77 if the snippet needs a tool that is missing.
set -eu
for tool in ferry-nvcc gfortran mpirun nvcc; do
    if grep -qE "(^ *|=)$tool " "$1" && ! command -v $tool >/dev/null; then
        echo "SKIPPED: $1, since $tool is not installed"
        exit 77
    fi
done
if grep -q ferry-mpi "$1" && ! pkg-config --exists ferry-mpi; then
    echo "SKIPPED: $1, since Ferry was built without MPI"
    exit 77
fi
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_rmaps_base_oversubscribe=1
export OMPI_MCA_btl=self,vader OMPI_MCA_pml=ob1
# shellcheck disable=SC2016 # the variables are those of the snippet's shell
exec sh -ec "$(sed -E 's/^(.*[^ ]) +# fails.*/status=0; \1 || status=$?; [ $status = 3 ]/' "$1")"

#!/bin/sh
# Runs the manual's shell snippets against an installed Ferry, which tests/install.sh has put on the path. Those that are
# fenced as `sh` run in the order of the pages, in a folder that has a `simulation`. Those fenced as `bash` need a GPU,
# the network or a user's own project, and only have their syntax checked.
set -eu
mkdir manual
cd manual
ln -s "$SOURCE/examples" examples
cp examples/landau.c simulation.c
# shellcheck disable=SC2046,SC2086 # flags are lists of words
$CC $CFLAGS -o simulation simulation.c $(pkg-config --cflags --libs ferry) -lm
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_rmaps_base_oversubscribe=1
export OMPI_MCA_btl=self,vader OMPI_MCA_pml=ob1

"$SOURCE/tests/snippets.sh" bash checked- .sh
for snippet in checked-*.sh; do bash -n "$snippet"; done
"$SOURCE/tests/snippets.sh" sh run- .sh
"$SOURCE/tests/snippets.sh" fortran relax- .F90
cp relax-1.F90 relax.F90
number=0
while number=$((number + 1)) && [ -f "run-$number.sh" ]; do
    for tool in ferry-nvcc gfortran mpirun; do
        if grep -q "^$tool " "run-$number.sh" && ! command -v $tool >/dev/null; then
            echo "SKIPPED: snippet $number, since $tool is not installed"
            continue 2
        fi
    done
    # A line whose comment says that it fails must do so.
    sed -E 's/^(.*[^ ]) +# fails.*/! \1 || exit 1/' "run-$number.sh" >running.sh
    sh -e running.sh >log 2>&1 || { cat "run-$number.sh" log && exit 1; }
done
echo "$((number - 1)) shell snippets ran"

#!/bin/sh
# write.sh RELEASE: write a new release's samples into the folder RELEASE here, with that release installed and on the
# paths. Then add RELEASE to the list in tests/formats/stored_files.c.
set -eu
cd "$(dirname "$0")"
mkdir "$1"
# shellcheck disable=SC2046 # flags are lists of words
cc -g -o "$1/program" program.c $(pkg-config --cflags --libs ferry)
cd "$1"
ferry run --backend sim -o none --save profile.json --trace run.trace -- ./program
ferry run --backend sim -o none --write-budget step.budget -- ./program
ferry run --backend sim -o none --dump dump -- ./program
ferry run --backend sim -o none -- ./program checkpoint.npy
rm program

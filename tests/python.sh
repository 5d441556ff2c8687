#!/bin/sh
# Tests the Python package in a new virtual environment outside the checkout. Installs the wheel or tarball
# that the argument names, or else builds a wheel.
# This needs the package index, so `make check-python` runs it and `make check` does not.
set -eu
root=$(mktemp -d)
trap 'rm -rf "$root"' EXIT
cd "$root"
python3 -m venv environment
PATH=$root/environment/bin:$PATH
pip install --quiet --disable-pip-version-check numpy numba cloudpickle pytest 'mypy==1.18.*'
if [ $# = 0 ]; then
    FERRY_BUILD=$BUILD pip wheel --quiet --disable-pip-version-check "$SOURCE"
    set -- ferry-*.whl
fi
pip install --quiet --disable-pip-version-check "$1"
cp "$SOURCE"/tests/bindings/*.py .
"$SOURCE/tests/snippets.sh" python test_manual_ .py
FERRY_OUTPUT=none pytest -q -rs
# The plugin again, under the oldest pytest and pluggy that it supports: Debian 12's.
# That pytest uses names that Python 3.14 removed.
if python -c 'import sys; sys.exit(sys.version_info >= (3, 14))'; then
    pip install --quiet --disable-pip-version-check pytest==7.2.1 pluggy==1.0.0
    FERRY_OUTPUT=none pytest -q -k 'marker or fixture'
fi
# The type stubs must match the extension module, and a user's mypy must find them.
python -m mypy.stubtest --concise ferry._ferry
if mypy -c 'import ferry; ferry.region(3)' | grep 'incompatible type "int"'; then exit 0; fi
exit 1

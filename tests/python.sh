#!/bin/sh
# Tests the Python package in a new virtual environment outside the checkout.
#   python.sh            builds a wheel from $BUILD, and runs all the tests; then tries an editable installation
#   python.sh PACKAGE    installs a tarball, a URL or, for the word sdist, a new sdist, and runs the manual's examples
# This needs the package index, so `make check-python` runs it and `make check` does not.
set -eu
unset GITHUB_ACTIONS
root=$(mktemp -d)
trap 'rm -rf "$root"' EXIT
cd "$root"
python3 -m venv environment
export PATH="$root/environment/bin:$PATH" PIP_QUIET=1 PIP_DISABLE_PIP_VERSION_CHECK=1 FERRY_OUTPUT=none
"$SOURCE/tests/snippets.sh" python test_manual_ .py

# setuptools writes into the folder that it packs, so it gets a copy.
copy_source() {
    mkdir source
    (cd "$SOURCE" && git ls-files -co --exclude-standard | tar -c -T -) | tar -x -C source
}

if [ "${1:-}" = sdist ]; then
    copy_source
    pip install build
    python -m build --sdist --outdir . source >build.log 2>&1 || { tail -n 30 build.log && exit 1; }
    set -- ferry_hpc-*.tar.gz
fi
if [ $# = 1 ]; then
    pip install "$1"
    # With nothing else installed, so this needs the package's own dependencies.
    ferry run -o summary --backend sim -- python test_manual_1.py 2>&1 | grep 'test_manual_1.py:.*A download in every step'
    exit
fi

copy_source
FERRY_BUILD=$BUILD pip wheel --no-deps ./source
pip install ferry_hpc-*.whl numba cloudpickle pytest 'mypy==1.18.*'
# Beside glibc and the compiler's runtime, the wheel carries every library that it links.
package=$(python -c 'import ferry; print(ferry.__path__[0])')
if ldd "$package"/*.so "$package/bin/ferry" | grep '=>' | grep -vE "$root|lib(c|m|dl|pthread|rt|gcc_s|stdc\+\+)\.so"; then exit 1; fi
cp "$SOURCE"/tests/bindings/*.py .
pytest -q -rs --ignore source
# The plugin again, under the oldest pytest and pluggy that it supports: Debian 12's.
# That pytest uses names that Python 3.14 removed.
if python -c 'import sys; sys.exit(sys.version_info >= (3, 14))'; then
    pip install pytest==7.2.1 pluggy==1.0.0
    pytest -q --ignore source -k 'marker or fixture'
fi
# The type stubs must match the extension module, and a user's mypy must find them.
python -m mypy.stubtest --concise ferry._ferry
mypy -c 'import ferry; ferry.region(3)' | grep 'incompatible type "int"'

FERRY_BUILD=$BUILD pip install --editable ./source
echo 'EDITED = True' >>source/bindings/python/ferry/__init__.py
ferry run -- python -c 'import ferry; assert ferry.EDITED and float(ferry.xp.ones(()) + 1) == 2'

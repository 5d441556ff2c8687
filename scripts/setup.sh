# shellcheck shell=bash
# Sourced by the other scripts: installs what is missing, and builds in build/ (or $FERRY_BUILD).

source_folder=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
build_folder=${FERRY_BUILD:-$source_folder/build}

# need PACKAGE...: install those of these Debian packages that are missing, and say which.
need() {
    if ! command -v dpkg-query >/dev/null; then
        echo "Not Debian or Ubuntu, so assuming that the likes of these are installed: $*"
        return
    fi
    local package missing=() as_root=()
    for package; do
        dpkg-query -W -f '${Status}\n' "$package" 2>/dev/null | grep -q 'ok installed' || missing+=("$package")
    done
    [ ${#missing[@]} -gt 0 ] || return 0
    echo "Installing with apt-get: ${missing[*]}"
    if [ "$(id -u)" != 0 ]; then
        if ! command -v sudo >/dev/null; then
            echo "That needs root, and there is no sudo. Have them installed, then run this again." >&2
            return 1
        fi
        as_root=(sudo)
    fi
    "${as_root[@]}" apt-get update -qq
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
    has_installed=yes
}

# Each CUDA architecture takes minutes to compile, so build for one: this machine's GPU, or else sm_80.
architecture() {
    local found
    found=$(nvidia-smi --query-gpu=compute_cap --format=csv,noheader 2>/dev/null | head -n 1 | tr -d .) || true
    [[ $found =~ ^[0-9]+$ ]] && echo "$found" || echo 80
}

# build [CONFIGURE_FLAG...]: the flags count only when the folder is first configured.
build() {
    need gcc g++ make autoconf automake libtool pkg-config libhwloc-dev libcunit1-dev libjansson-dev libxxhash-dev \
        libopenblas-dev libdw-dev libelf-dev libdlpack-dev libthrust-dev libfftw3-double3 \
        libfftw3-single3 python3
    [ -f "$build_folder/Makefile" ] || echo "Configuring."
    [ -x "$source_folder/configure" ] || autoreconf --install "$source_folder" 2>&1 | sed -E "/(copying|installing|putting) /d"
    mkdir -p "$build_folder"
    cd "$build_folder" || return
    # What was just installed may turn a feature on.
    if [ -f Makefile ] && [ -n "${has_installed:-}" ]; then
        ./config.status --quiet --recheck && ./config.status --quiet
    fi
    # A relative path keeps the call sites in reports short.
    [ -f Makefile ] ||
        "$(realpath --relative-to=. "$source_folder")/configure" --quiet --with-cuda-arch="$(architecture)" "$@"
    echo "Building in $build_folder; the first time, that is about 300 files and a few minutes."
    make --silent -j"$(nproc)" LIBTOOLFLAGS=--silent | show_progress
}

# Count the lines that make prints, one for each file. A terminal gets one line that changes, and a log one in fifty.
show_progress() {
    local count=0 step file
    while read -r step file; do
        [[ $step =~ ^(CC|CXX|CCLD|CXXLD|GEN)$ ]] || continue
        count=$((count + 1))
        if [ -t 1 ]; then
            printf '\r\033[K  %3d files, %3d s: %s' "$count" "$SECONDS" "$file"
        elif ((count % 50 == 0)); then
            echo "  $count files, $SECONDS s"
        fi
    done
    [ ! -t 1 ] || printf '\r\033[K'
    [ "$count" = 0 ] || echo "Built $count files."
}

#!/bin/sh
# Checks that each relative link in a Markdown page, and each path into docs/ that a source file names, leads to a file
# and a heading that exist, and that the manual's index lists every page.
set -eu
cd "$SOURCE"
export LC_ALL=C

# prose PAGE: the page without its blocks of code.
prose() {
    awk '/^ *```/ { in_code = !in_code; next } !in_code' "$1"
}

# anchors PAGE: GitHub's anchor for each heading, which is in lower case, without punctuation, and has hyphens for spaces.
anchors() {
    prose "$1" | sed -n 's/^#\{1,\} //p' | tr '[:upper:] ' '[:lower:]-' | tr -cd 'a-z0-9_\n-'
}

# Both functions print a line for each link: the file that has it, and its target from the top of the tree.
links_in_pages() {
    for page in ./*.md $(find docs -name '*.md'); do
        prose "$page" | sed "s/\`[^\`]*\`//g" | grep -o ']([^)]*)' | sed 's/^](//; s/)$//' | grep -v '^[a-z]*:' |
            sed "s|^#|$(basename "$page")#|; s|^|$page $(dirname "$page")/|"
    done
}

# The compatibility check names the pages of past releases.
paths_in_sources() {
    grep -rIoE --exclude-dir=compatibility --exclude-dir=__pycache__ '\<docs/[A-Za-z0-9_/#.-]*[A-Za-z0-9]' ./*.md ./*.am ./*.ac \
        ./*.py ./*.toml bench bindings docs examples include kernels lib m4 nvcc scripts tests tools | sed 's/:/ /'
}

problems() {
    { links_in_pages && paths_in_sources; } | sort -u | while read -r origin target; do
        file=${target%%#*}
        if [ ! -e "$file" ]; then
            echo "$origin: there is no $file"
        elif [ "$file" != "$target" ] && ! anchors "$file" | grep -qxF "${target#*#}"; then
            echo "$origin: there is no heading for $target"
        fi
    done
    for page in docs/*/*.md; do
        grep -qF "](${page#docs/})" docs/README.md || echo "docs/README.md does not list $page"
    done
}

if problems | grep .; then
    echo "FAILED: the manual has those broken links"
    exit 1
fi
echo "$(links_in_pages | wc -l) links and $(paths_in_sources | wc -l) paths lead somewhere"

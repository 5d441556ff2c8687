"""Write docs/reference/c-interface.md from the public headers: their comments, and each call as it is made.

Usage: reference.py INCLUDE_FOLDER > PAGE
"""

import re
import sys
import textwrap
from collections.abc import Iterator
from pathlib import Path

import headers

INTRODUCTION = """# The C interface

This page is generated from the headers. [Concepts](concepts.md#rules-of-the-c-interface) has the rules that
all calls share. A call that is marked `/* macro */` passes its caller's line to the function of that name
with `_at` at its end, which takes a `ferry_site` first.
"""
# What follows one of these comments in a header is not for programs.
PRIVATE_REST = re.compile(r"^/\* (The rest (serves|gives)|What the macros)", re.M)
MARKUP = re.compile(r"`[^`]*`|([*<|])")  # outside backticks
PIECES = re.compile(
    r"^(?:(?P<comment>/\*\*?(?:.|\n)*?\*/)|(?P<macro>#define \w+\([^)]*\))(?:.*\\\n)*.*|#(?:.*\\\n)*.*"
    r"|(?P<type>(?:typedef )?(?:struct|enum) \{(?:.*\};|(?:.|\n)*?^\}.*;))"
    r"|(?P<inline>static [^;{]*\))\n\{(?:.|\n)*?^\}"
    r"|(?P<declaration>(?:FERRY_API|typedef) [^;]*;)|(?P<blank>)$)",
    re.M,
)


def escaped(found: re.Match[str]) -> str:
    return f"\\{found[1]}" if found[1] else found[0]


def prose(comment: str) -> str:
    """A comment as Markdown. Its indented lines stay blocks of code."""
    lines = [re.sub(r"^ \* ?", "", line) for line in re.sub(r"^/\*\*? |\s*\*/$", "", comment).split("\n")]
    return "\n".join(line if line.startswith("    ") else MARKUP.sub(escaped, line.strip()) for line in lines)


def as_called(declaration: str) -> str:
    plain = re.sub(
        r"FERRY_API |static |inline |FERRY_\w+_INLINE_ |__attribute__\(\(\S*\)\) ",
        "",
        " ".join(declaration.split()),
    )
    plain, has_site = re.subn(r"_at\(ferry_site site(, )?", "(", plain)
    breaks_at_commas = re.sub(r"(?<!,) ", "\0", plain.rstrip(";") + ";" + " /* macro */" * has_site)
    return textwrap.fill(breaks_at_commas, 110, subsequent_indent="    ").replace("\0", " ")


def name_of(declaration: str) -> str:
    found = re.search(
        r"^#define (\w+)|\} (\w+);$|(\w+)\)?\(|(\w+);$|(\w+) =",
        declaration if "{" not in declaration else declaration.split("\n")[-1],
    )
    return found[found.lastindex or 0] if found else ""


def paragraphs(header: str) -> Iterator[str]:
    comment, code = "", list[str]()
    for piece in PIECES.finditer(PRIVATE_REST.split(header)[0] + "\n\n"):
        kind, text = piece.lastgroup, piece[piece.lastgroup or 0]
        if kind in ("comment", "blank"):
            if code:
                names = dict.fromkeys(f"`{name}`" for name in map(name_of, code) if name)
                yield "### " + (", ".join(names) or "Constants")
                yield "```C\n" + "\n".join(dict.fromkeys(code)) + "\n```"
            if comment and (code or not comment.startswith("/**")):
                yield prose(comment)
            comment, code = text if kind == "comment" else "", []
        elif (
            kind
            and re.search(r"\w_\(|\w_;$", text.split("\n")[-1 if kind == "type" else 0])
            and "_INLINE_" not in text
        ):
            comment = (
                "" if not code and kind != "macro" else comment
            )  # a name that ends in _ serves the macros
        elif kind == "type":
            code.append(text)
        elif kind == "macro":
            code += [text] * ("_at(FERRY_SITE" not in piece[0])
        elif kind and not re.search(r"\w_\(", text):
            code.append(as_called(text))


def generate(include: Path) -> str:
    paths = [
        path
        for path in sorted(headers.public_headers(include))
        if path.name not in ("each.h", "kernel_loop.h", "ferry.h", "profiler.h")
    ]
    contents = textwrap.fill(
        ", ".join(f"[{path.stem}](#{path.stem}h)" for path in paths), 110, break_on_hyphens=False
    )
    sections = ["\n\n".join([f"## {path.name}", *paragraphs(path.read_text())]) for path in paths]
    return "\n\n".join([INTRODUCTION + "\n" + contents, *sections]) + "\n"


if __name__ == "__main__":
    sys.stdout.write(generate(Path(sys.argv[1])))

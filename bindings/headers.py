"""Parses the constants, structs and functions of Ferry's public C headers, for the bindings' generators."""

import re
from dataclasses import dataclass, field
from pathlib import Path


@dataclass(frozen=True)
class Variable:
    """A parameter or a field. `kind` is its C type without const, such as "ferry_array**"."""

    kind: str
    name: str
    is_const: bool = False
    length: int = 0


@dataclass(frozen=True)
class Function:
    symbol: str
    result: Variable
    parameters: list[Variable]
    declarations: list[str]  # of the parameters, as C spells them


@dataclass
class Interface:
    enums: list[dict[str, str]] = field(default_factory=list)
    integers: set[str] = field(default_factory=set)
    handles: list[str] = field(default_factory=list)
    callbacks: set[str] = field(default_factory=set)
    structs: dict[str, list[Variable]] = field(default_factory=dict)
    functions: list[Function] = field(default_factory=list)


def plain_name(function: Function) -> str:
    return re.sub(r"_(at|call)$", "", function.symbol)


def public_headers(include: Path) -> list[Path]:
    """status.h and ledger.h come first: they define structs that other headers' structs contain."""
    paths = sorted(path for path in include.glob("*.h") if not path.name.startswith("cuda_"))
    return sorted(paths, key=lambda path: (path.name != "status.h", path.name != "ledger.h"))


def variables(declaration: str) -> list[Variable]:
    """The variables of a C declaration such as "const double *a, b[3]"."""
    base, declarators = re.findall(r"(?:struct\s+)?(\w+)(.*)", re.sub(r"\bconst\b", "", declaration), re.S)[0]
    return [
        Variable(base + stars.replace(" ", ""), name, "const" in declaration, int(length or 0))
        for stars, name, length in re.findall(r"([* ]*)(\w+)(?:\[(\d+)\])?", declarators)
    ]


def read(paths: list[Path]) -> Interface:
    """Names that end in an underscore serve C's macros, and are left out."""
    text = "\n".join(path.read_text() for path in paths)
    text = re.sub(r"/\*.*?\*/|__attribute__\(\(\S*\)\)", "", text, flags=re.S)
    text = re.sub(r"^#(.*\\\n)*.*", "", text, flags=re.M)
    found = Interface()
    for body, name in re.findall(r"enum \{(.*?)\}\s*(\w*);", text, re.S):
        found.enums.append(dict(re.findall(r"(FERRY_\w*[^\W_]) = ([^,]+?)\s*(?:,|$)", body)))
        found.integers.add(name)
    found.integers |= set(re.findall(r"typedef u?int32_t (\w+);", text))
    found.handles = re.findall(r"typedef struct (\w+) \1;", text)
    found.callbacks = set(re.findall(r"typedef \w+ (\w+)\(", text))
    for body, name in re.findall(r"typedef struct \{([^{}]*)\} (\w*[^\W_]);", text):
        found.structs[name] = [each for line in body.split(";")[:-1] for each in variables(line)]
    for head, symbol, rest in re.findall(r"FERRY_API ([^;(]*?)(ferry_\w*[^\W_])\(([^;]*)\);", text):
        declarations = [] if rest == "void" else [" ".join(each.split()) for each in rest.split(",")]
        parameters = [variables(each)[0] for each in declarations]
        found.functions.append(Function(symbol, variables(head + " answer")[0], parameters, declarations))
    return found

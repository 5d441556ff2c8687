"""Write <ferry/ferry.hpp> from a template and the C headers, so that the two cannot drift apart.

Usage: generate_header.py TEMPLATE INCLUDE_FOLDER > HEADER

Every public function that returns a ferry_status gets a C++ function that throws in its place.
"""

import re
import sys
import textwrap
from pathlib import Path

import headers
from headers import Function, Interface, plain_name

# Handles that these give stay Ferry's.
BORROWING = ("ferry_shared_context", "ferry_mirror_device")
FREED_BY = {"ferry_context": "ferry_close", "ferry_array": "ferry_release"}


def owners(c: Interface) -> dict[str, str]:
    """Each handle that has a function to free it, and that function."""
    symbols = {each.symbol for each in c.functions}
    frees = {name: FREED_BY.get(name, f"{name}_free") for name in c.handles}
    return {name: free for name, free in frees.items() if free in symbols}


def result_of(c: Interface, function: Function) -> str:
    """The C++ type of the first parameter, if that is where the function puts something new."""
    first = next((each for each in function.parameters if each.kind != "ferry_site"), None)
    if not first or first.name != "out" or first.is_const:
        return ""
    target = first.kind[:-1]
    if target[:-1] in owners(c):
        return target if plain_name(function) in BORROWING else target[len("ferry_") : -1]
    return target if target in ("double", "void*") or target in c.structs else ""


def wrapper(c: Interface, function: Function) -> str:
    result, declared, passed = result_of(c, function), list[str](), list[str]()
    lists: list[str] = []
    names = [each.name for each in function.parameters]
    for each, declaration in zip(function.parameters, function.declarations, strict=True):
        if each.kind == "ferry_site":
            passed.append("site")
        elif each.name == "out" and result:
            passed.append("&out")
        elif each.name == "ndim" and "shape" in names:
            passed.append("shape.size()")
        elif each.name == "shape" or "*const *" in declaration:
            element = "int64_t" if each.name == "shape" else "ferry_array *"
            declared.append(f"list<{element}> {each.name}")
            passed.append(f"{each.name}.data()")
            lists += [each.name] * (each.name != "shape")
        elif lists and re.fullmatch(r"\w+_count|axes", each.name):
            passed.append(
                f"common_size({', '.join(lists)}, site)" if len(lists) > 1 else f"{lists[0]}.size()"
            )
        else:
            declared.append(declaration)
            passed.append(each.name)
    for i in reversed(range(len(declared))):  # optional pointers at the end
        if not re.search(r"\*(options|newton|equation|backend|step)$", declared[i]):
            break
        declared[i] += " = nullptr"
    body = [f"check({function.symbol}({', '.join(passed)}), site);"]
    if result:
        is_owner = f"ferry_{result}" in owners(c)
        is_sized = result in c.structs and c.structs[result][0].name == "size"
        start = [f"ferry_{result} *out = nullptr;" if is_owner else f"{result} out{{}};"]
        body = (
            start
            + ["out.size = sizeof out;"] * is_sized
            + body
            + [f"return {result}(out);" if is_owner else "return out;"]
        )
    parameters = ", ".join([*declared, "ferry_site site = here()"])
    head = f"inline {result or 'void'} {plain_name(function)[len('ferry_') :]}({parameters})"
    return "\n".join(
        [*textwrap.wrap(head, 110, subsequent_indent="        "), "{", *(f"    {line}" for line in body), "}"]
    )


def generate(template: str, include: Path) -> str:
    c = headers.read([path for path in headers.public_headers(include) if path.name != "mpi.h"])
    handles = [f"using {name[len('ferry_') :]} = owner<{name}, {free}>;" for name, free in owners(c).items()]
    functions = [wrapper(c, each) for each in c.functions if each.result.kind == "ferry_status"]
    return template.replace("//@handles", "\n".join(handles)).replace("//@functions", "\n\n".join(functions))


if __name__ == "__main__":
    sys.stdout.write(generate(Path(sys.argv[1]).read_text(), Path(sys.argv[2])))

"""Write the module ferry._c from the C headers: their constants, structs and functions, for ctypes.

Usage: generate_ctypes.py INCLUDE_FOLDER > MODULE

Names lose their prefix. A function gets its caller's line by itself, and raises in place of a failure.
"""

import sys
from pathlib import Path

import headers
from headers import Interface

SCALARS = {
    "void": "None",
    "int": "c_int",
    "unsigned": "c_uint",
    "int32_t": "c_int32",
    "uint32_t": "c_uint32",
    "int64_t": "c_int64",
    "uint64_t": "c_uint64",
    "size_t": "c_size_t",
    "double": "c_double",
    "bool": "c_bool",
    "char*": "c_char_p",
}


def struct_name(name: str) -> str:
    return name.removeprefix("ferry_").title().replace("_", "")


def ctype(c: Interface, kind: str) -> str:
    if kind in SCALARS:
        return SCALARS[kind]
    return "c_void_p" if kind.endswith("*") else struct_name(kind) if kind in c.structs else "c_int"


def generate(include: Path) -> str:
    c = headers.read([path for path in headers.public_headers(include) if path.name != "mpi.h"])
    lines = [
        '"""Generated from the C headers."""',
        "from ctypes import *",
        "from ._calls import Struct, bind",
    ]
    lines += [f"{name} = {value}".replace("FERRY_", "") for enum in c.enums for name, value in enum.items()]
    for name, fields in c.structs.items():
        members = (
            f"({each.name!r}, {ctype(c, each.kind)}{f' * {each.length}' * bool(each.length)})"
            for each in fields
        )
        lines.append(f"class {struct_name(name)}(Struct): _fields_ = [{', '.join(members)}]")
    for function in c.functions:
        kinds = [each.kind for each in function.parameters]
        result = "'status'" if function.result.kind == "ferry_status" else ctype(c, function.result.kind)
        site = "Site" if kinds[:1] == ["ferry_site"] else None
        types = ", ".join(ctype(c, kind) for kind in kinds)
        lines.append(
            f"{headers.plain_name(function)[6:]} = bind({function.symbol!r}, {result}, [{types}], {site})"
        )
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    sys.stdout.write(generate(Path(sys.argv[1])))

"""Write a Fortran module from a template and the C headers, so that the two cannot drift apart.

Usage: generate.py TEMPLATE INCLUDE_FOLDER > MODULE

A public function is bound by the rules here, unless the template has a procedure of its name or NOT_BOUND
lists it. A function that the rules cannot bind is an error. Each procedure of the template whose name starts
with ferry_ is public, and those that it repeats for types or widths, such as slice_i32,
form a generic: ferry_slice.
"""

import re
import sys
import textwrap
from dataclasses import dataclass, field
from pathlib import Path

import headers
from headers import Function, Interface, Variable, plain_name

NOT_BOUND = re.compile(
    r"ferry_((to|from)_dlpack|shared_context|set_region_callbacks|region_pop|mpi_reducer"
    r"|strided_view)$"  # Fortran has sections
)
# The template calls these itself, and they get no public procedure of their own name.
USED_BY_TEMPLATE = ("ferry_exit", "ferry_caller_site", "ferry_launch_by_name")
SCALARS = {
    "int": "integer(c_int)",
    "unsigned": "integer(c_int)",
    "int32_t": "integer(c_int)",
    "uint32_t": "integer(c_int)",
    "int64_t": "integer(c_int64_t)",
    "uint64_t": "integer(c_int64_t)",
    "size_t": "integer(c_size_t)",
    "double": "real(c_double)",
    "bool": "logical(c_bool)",
    "MPI_Comm": "integer(c_intptr_t)",
}
ELEMENTS = {
    "f32": "real(c_float)",
    "f64": "real(c_double)",
    "i32": "integer(c_int)",
    "i64": "integer(c_int64_t)",
    "c64": "complex(c_float_complex)",
    "c128": "complex(c_double_complex)",
}
# A procedure that takes a 64-bit integer also gets a 32-bit overload, so that a plain literal works.
WIDTHS = {"i64": "c_int64_t", "i32": "c_int"}
LONG = ("int64_t", "uint64_t", "size_t")
STRUCT_LISTS = ("ferry_mpi_shift*", "ferry_argument*")
# Fortran ignores case, so these enums get a longer prefix: FERRY_ADD would clash with ferry_add.
PREFIXES = {"FERRY_ADD": "FERRY_OP_", "FERRY_SUM": "FERRY_REDUCE_", "FERRY_TO_HOST": "FERRY_KIND_"}


@dataclass
class Wrapper:
    """A Fortran procedure being generated: its arguments, and the statements around its C call."""

    dummies: dict[str, str] = field(default_factory=dict)
    optional: dict[str, str] = field(default_factory=dict)
    locals: list[str] = field(default_factory=list)
    before: list[str] = field(default_factory=list)
    passed: list[str] = field(default_factory=list)
    after: list[str] = field(default_factory=list)


def value_type(c: Interface, kind: str) -> str:
    """The Fortran type with the layout of a C type."""
    if kind in c.integers:
        return "integer(c_int)"
    if kind in c.structs or kind[:-1] in c.handles:
        return f"type({kind.rstrip('*')})"
    if kind.endswith("*"):
        return "type(c_funptr)" if kind[:-1] in c.callbacks else "type(c_ptr)"
    return SCALARS[kind]


def constants(c: Interface) -> list[str]:
    lines = []
    for enum in c.enums:
        prefix = next((PREFIXES[name] for name in enum if name in PREFIXES), "FERRY_")
        for name, value in enum.items():
            definition = f"{name} = {value.replace('|', '+')}".replace("FERRY_", prefix)
            lines.append(f"integer, parameter, public :: {definition}")
    return lines


def types(c: Interface, own: Interface) -> list[str]:
    zeros = {"type(c_ptr)": "c_null_ptr", "type(c_funptr)": "c_null_funptr", "logical(c_bool)": ".false."}
    lines = []
    for name, fields in ({name: [Variable("void*", "handle")] for name in own.handles} | own.structs).items():
        lines.append(f"type, bind(c), public :: {name}")
        for each in fields:
            kind = value_type(c, each.kind)
            zero = zeros.get(kind, f"{kind[5:-1]}()" if kind.startswith("type(") else "0")
            lines.append(f"  {kind} :: {each.name}{f'({each.length})' if each.length else ''} = {zero}")
        lines.append("end type")
    return lines


def raw_parameter(c: Interface, each: Variable) -> str:
    target = each.kind[:-1]
    if each.kind == "char*":
        return f"character(kind=c_char), optional :: {each.name}(*)"
    if target in c.handles:
        return f"type(c_ptr), value :: {each.name}"
    if target in c.structs:
        return f"type({target}), optional :: {each.name}"
    if each.kind.endswith("**") or (each.kind.endswith("*") and target in SCALARS):
        return f"{value_type(c, target)}{', optional' * each.is_const} :: {each.name}{'(*)' * each.is_const}"
    return f"{value_type(c, each.kind)}, value :: {each.name}"


def raw_interface(c: Interface, function: Function) -> list[str]:
    result = function.result.kind
    form = "subroutine" if result == "void" else "function"
    names = ", ".join(each.name for each in function.parameters)
    lines = ["import"]
    for each in function.parameters:
        is_list = each.kind in STRUCT_LISTS
        lines.append(f"type({each.kind[:-1]}) :: {each.name}(*)" if is_list else raw_parameter(c, each))
    if result != "void":
        lines.append(f"{'type(c_ptr)' if result.endswith('*') else value_type(c, result)} :: answer")
    tail = "" if result == "void" else " result(answer)"
    head = f'{form} c_{plain_name(function)[6:]}({names}) bind(c, name="{function.symbol}"){tail}'
    return [head, *(f"  {line}" for line in lines), f"end {form}"]


def add_struct(c: Interface, out: Wrapper, each: Variable) -> None:
    name, kind = each.name, f"type({each.kind[:-1]})"
    has_size = c.structs[each.kind[:-1]][0].name == "size"
    if not each.is_const:
        out.dummies[name] = f"{kind}, intent(inout) :: {name}"
        out.before += [f"{name}%size = c_sizeof({name})"] * has_size
        out.passed.append(name)
        return
    out.optional[name] = f"{kind}, intent(in), optional :: {name}"
    out.locals.append(f"{kind} :: own_{name}")
    out.before += [f"if (present({name})) own_{name} = {name}"]
    out.before += [f"own_{name}%size = c_sizeof(own_{name})"] * has_size
    out.passed.append(f"own_{name}")


def add_parameter(c: Interface, out: Wrapper, each: Variable, lists: list[str], width: str) -> None:
    name, kind, target = each.name, each.kind, each.kind[:-1]
    declared, passed = "", name
    if kind == "ferry_site":
        passed = "at"
    elif kind == "int" and lists and re.fullmatch(r"\w+_count|axes", name):
        out.before += [
            f"call require(size({other}) == size({lists[0]}), 'the lists differ in length', at)"
            for other in lists[1:]
        ]
        passed = f"size({lists[0]}, kind=c_int)"
        lists.clear()
    elif name == "ndim":
        passed = "size(extents, kind=c_int)"
    elif name == "shape":
        out.dummies["extents"] = f"integer({WIDTHS[width]}), intent(in) :: extents(:)"
        passed = "backwards(int(extents, c_int64_t))"
    elif name == "axis":  # a dimension of the input, or else of the first array
        passed = f"axis_of({'a' if 'a' in out.dummies else next(iter(out.dummies))}, dim, at)"
        out.dummies["dim"] = "integer, intent(in) :: dim"
    elif kind == "FILE*":
        out.dummies["text"] = "character(:), allocatable, intent(out) :: text"
        out.locals.append("type(text_stream), target :: stream")
        out.before.append("call open_text(stream)")
        out.after.append("text = closed_text(stream)")
        passed = "stream%file"
    elif kind in STRUCT_LISTS or (each.is_const and (kind.endswith("**") or target == "double")):
        declared = f"{value_type(c, target)}, intent(in), contiguous :: {name}(:)"
        lists += [name] * (target != "double")
    elif target in c.structs:
        return add_struct(c, out, each)
    elif kind == "char*":
        declared, passed = f"character(*), intent(in) :: {name}", f"trim({name}) // c_null_char"
    elif kind == "bool":
        declared, passed = f"logical, intent(in) :: {name}", f"logical({name}, c_bool)"
    elif kind == "MPI_Comm":
        declared, passed = f"integer, intent(in) :: {name}", f"c_handle(int({name}, c_int))"
    elif kind in LONG:
        declared = f"integer({WIDTHS[width]}), intent(in) :: {name}"
        passed = f"int({name}, {SCALARS[kind][8:-1]})"
    elif not kind.endswith("*") and value_type(c, kind) == "integer(c_int)":
        declared, passed = f"integer, intent(in) :: {name}", f"int({name}, c_int)"
    elif kind.endswith("**") or target == "double":
        # Not intent(out), here or for `status`: gfortran gives a call with such a scalar the wrong line.
        declared = f"{value_type(c, target)}, intent(inout) :: {name}"
    elif target in c.handles:
        declared, passed = f"type({target}), intent(in) :: {name}", f"{name}%handle"
    elif target in c.callbacks:  # by reference, gfortran would put a relocation in read-only memory
        declared = f"{value_type(c, kind)}, value :: {name}"
    else:
        declared = f"{value_type(c, kind)}, intent(in) :: {name}"
    if declared:
        out.dummies[name] = declared
    out.passed.append(passed)


def specific_names(function: Function) -> dict[str, str]:
    """The names of a function's specific procedures, keyed by integer width."""
    if any(each.kind in LONG or each.name == "shape" for each in function.parameters):
        return {width: f"{plain_name(function)[6:]}_{width}" for width in WIDTHS}
    return {"i64": plain_name(function)}


def template_procedures(template: str) -> dict[str, list[str]]:
    """The public names that the template defines, each with its specific procedures."""
    found: dict[str, list[str]] = {}
    for name in re.findall(r"^  (?:\S+ )?(?:subroutine|function) (\w+)\(", template, re.M):
        stem = re.sub(f"(_({'|'.join(ELEMENTS)}))+$", "", name)
        if stem != name or name.startswith("ferry_"):
            found.setdefault("ferry_" + stem.removeprefix("ferry_"), []).append(name)
    return found


def generic(name: str, specifics: list[str]) -> list[str]:
    block = [f"interface {name}", f"  module procedure {', '.join(specifics)}", "end interface"]
    return [f"public :: {name}", *(block if len(specifics) > 1 else [])]


def wrapper(c: Interface, function: Function, width: str, name: str) -> list[str]:
    out, lists, result = Wrapper(), list[str](), function.result.kind
    for each in function.parameters:
        add_parameter(c, out, each, lists, width)
    call = f"c_{plain_name(function)[6:]}({', '.join(out.passed)})"
    if result == "ferry_status":
        out.optional["status"] = "integer, intent(inout), optional :: status"
    if "at" in out.passed:
        out.optional["site"] = "type(ferry_line), intent(in), optional, target :: site"
        out.locals.append("type(ferry_site) :: at")
        out.before.insert(0, "at = site_of(site)")
    if result == "ferry_status":
        body = f"call conclude({call}, status{', at' * ('at' in out.passed)})"
    elif result == "void":
        body = f"call {call}"
    else:
        is_text = result == "char*"
        kind = "character(:), allocatable" if is_text else value_type(c, result).replace("(c_int)", "")
        out.locals.append(f"{kind} :: answer")
        body = (
            f"answer = text_of({call})"
            if is_text
            else f"answer{'%handle' * (result[:-1] in c.handles)} = {call}"
        )
    form = "subroutine" if result in ("void", "ferry_status") else "function"
    arguments = out.dummies | out.optional
    head = f"{form} {name}({', '.join(arguments)}){' result(answer)' * (form == 'function')}"
    inside = [*arguments.values(), *out.locals, *out.before, body, *out.after]
    return [head, *(f"  {line}" for line in inside), f"end {form}", ""]


def indented(lines: list[str], indent: str) -> str:
    return "\n".join(
        " &\n".join(
            textwrap.wrap(indent + line, 120, subsequent_indent=indent + "      ", break_long_words=False)
        )
        for line in lines
    )


def for_each(block: re.Match[str]) -> str:
    """Repeat a template block per element type (@type@, @element@) and integer width (@width@, @kind@)."""
    text = block[1]
    for key, meaning, table in (("@type@", "@element@", ELEMENTS), ("@width@", "@kind@", WIDTHS)):
        if key in text:
            text = "".join(text.replace(key, name).replace(meaning, value) for name, value in table.items())
    return text


def generate(template: str, include: Path) -> str:
    paths = headers.public_headers(include)
    is_mpi = "module ferry_mpi" in template
    c, own = headers.read(paths), headers.read([path for path in paths if (path.name == "mpi.h") == is_mpi])
    template = re.sub(r"^!@each\n(.*?)^!@end\n", for_each, template, flags=re.M | re.S)
    bound = [each for each in own.functions if not NOT_BOUND.match(plain_name(each))]
    by_hand = template_procedures(template)
    by_rule = [each for each in bound if plain_name(each) not in (*by_hand, *USED_BY_TEMPLATE)]
    public = by_hand | {plain_name(each): list(specific_names(each).values()) for each in by_rule}
    parts = {
        "constants": constants(own),
        "types": types(c, own),
        "public": [line for name, specifics in public.items() for line in generic(name, specifics)],
        "interfaces": [line for each in bound for line in raw_interface(c, each)],
        "procedures": [
            line
            for each in by_rule
            for width, name in specific_names(each).items()
            for line in wrapper(c, each, width, name)
        ],
    }
    return re.sub(r"^( *)!@(\w+)$", lambda mark: indented(parts[mark[2]], mark[1]), template, flags=re.M)


if __name__ == "__main__":
    sys.stdout.write(generate(Path(sys.argv[1]).read_text(), Path(sys.argv[2])))

"""Launching FERRY_KERNELs by name. They are written in C, and docs/arrays/kernels.md is their guide."""

import ctypes
import numbers
import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from . import _c
from ._arrays import Array, Context, checked, context_of

Argument = Array | int | float | complex | bytes | ctypes.Structure


@dataclass(frozen=True)
class Items:
    """Where a kernel runs, and for which items. The functions below make one."""

    _struct: Any
    _owner: Array | Context


def each(count: int, device: Context | str | None = None) -> Items:
    """The items 0 to count - 1."""
    context = context_of(device)
    return Items(_c.Items(ctx=context._as_parameter_, count=count), context)


def each_row(rows: Array) -> Items:
    """An item for each row of an array; of a counted view, for each live one."""
    return Items(_c.Items(rows=checked(rows).address), rows)


def each_element(array: Array) -> Items:
    """An item for each element of an array."""
    return each_interior(array, 0)


def each_interior(array: Array, margin: int) -> Items:
    """An item for each element that is at least `margin` from every edge."""
    return Items(_c.Items(elements=checked(array).address, margin=margin), array)


def each_index(first: Sequence[int], last: Sequence[int], device: Context | str | None = None) -> Items:
    """The items with first[d] <= index < last[d], on 1 to 3 axes."""
    if not 1 <= len(first) == len(last) <= 3:
        raise ValueError("`first` and `last` need one entry for each of the kernel's 1 to 3 indices")
    context = context_of(device)
    return Items(
        _c.Items(ctx=context._as_parameter_, ndim=len(first), first=tuple(first), last=tuple(last)), context
    )


def include_folder() -> str:
    """The folder to give a compiler's -I for a library of kernels. Such a library need not link to Ferry."""
    return str(Path(__file__).with_name("include"))


def load(path: str | os.PathLike[str]) -> None:
    """Load a shared library until exit, so that its kernels can be launched."""
    _c.load_kernels(os.fsencode(os.path.abspath(path)))


def _describe(out: Any, given: Argument) -> None:
    if isinstance(given, Array):
        out.array = given.address
    elif isinstance(given, numbers.Integral):
        if not -(2**63) <= int(given) < 2**63:
            raise OverflowError(f"a kernel's integer argument must fit an int64, and {given} does not")
        out.kind, out.integer = _c.INTEGER_ARGUMENT, int(given)
    elif isinstance(given, numbers.Real):
        out.kind, out.real = _c.REAL_ARGUMENT, float(given)
    elif isinstance(given, numbers.Complex):
        out.kind, out.real, out.imaginary = _c.COMPLEX_ARGUMENT, given.real, given.imag
    elif isinstance(given, bytes):
        address = ctypes.cast(ctypes.c_char_p(given), ctypes.c_void_p)
        out.kind, out.data, out.bytes = _c.STRUCT_ARGUMENT, address, len(given)
    elif isinstance(given, ctypes.Structure):
        out.kind, out.data, out.bytes = _c.STRUCT_ARGUMENT, ctypes.addressof(given), ctypes.sizeof(given)
    else:
        raise TypeError(f"a kernel takes Ferry's arrays, numbers and structs, not {type(given).__name__}")


def launch(name: str, items: Items, *arguments: Argument) -> None:
    """Queue a kernel, with its arguments checked. A struct is a ctypes.Structure, or its bytes."""
    if not isinstance(items, Items):
        raise TypeError("after the kernel's name come its items, such as each(n) or each_element(array)")
    described = (_c.Argument * len(arguments))()
    for out, given in zip(described, arguments, strict=True):
        _describe(out, given)
    with items._owner._lock:
        _c.launch_by_name(name.encode(), ctypes.byref(items._struct), described, len(arguments))

"""The types of element."""

import contextlib
import importlib

from . import _c


class DType(str):
    """A type of element. It equals its name, such as "float64", and NumPy takes it as that name."""

    code: int
    kind: str  # NumPy's letter: b, i, u, f or c
    itemsize: int

    __hash__ = str.__hash__

    def __eq__(self, other: object) -> bool:
        return _find(other) is self

    def __ne__(self, other: object) -> bool:
        return _find(other) is not self

    def __reduce__(self) -> tuple[object, tuple[str]]:
        return dtype_of, (self.name,)

    @property
    def name(self) -> str:
        return str.__str__(self)

    @property
    def stored_as(self) -> int:
        """Its ferry_dtype. A bool is a FERRY_U8 that holds 0 or 1."""
        return int(_c.U8) if self.kind == "b" else self.code


class StandardType:
    """A type as ferry.xp names it.

    It equals its DType, but is no string: that is how the array API tells a type from the name of a kind.
    """

    def __init__(self, dtype: DType) -> None:
        self.name, self.kind, self.itemsize = dtype.name, dtype.kind, dtype.itemsize

    def __eq__(self, other: object) -> bool:
        return _find(other) is BY_NAME[self.name]

    def __hash__(self) -> int:
        return hash(self.name)

    def __repr__(self) -> str:
        return self.name


AnyType = str | StandardType | type
BY_NAME: dict[str, DType] = {}
BY_CODE: dict[int, DType] = {}


def _define(name: str, code: int, kind: str, itemsize: int) -> DType:
    made = BY_NAME[name] = BY_CODE[code] = DType(name)
    made.code, made.kind, made.itemsize = code, kind, itemsize
    return made


float32 = _define("float32", _c.F32, "f", 4)
float64 = _define("float64", _c.F64, "f", 8)
int32 = _define("int32", _c.I32, "i", 4)
int64 = _define("int64", _c.I64, "i", 8)
uint32 = _define("uint32", _c.U32, "u", 4)
uint64 = _define("uint64", _c.U64, "u", 8)
uint8 = _define("uint8", _c.U8, "u", 1)
complex64 = _define("complex64", _c.C64, "c", 8)
complex128 = _define("complex128", _c.C128, "c", 16)
boolean = _define("bool", _c.C128 + 1, "b", 1)

_OF_PYTHON: dict[object, DType] = {bool: boolean, int: int64, float: float64, complex: complex128}


def _find(given: object) -> DType | None:
    if isinstance(given, DType):
        return given
    if isinstance(given, type) and given in _OF_PYTHON:
        return _OF_PYTHON[given]
    name = given if isinstance(given, str) else getattr(given, "name", None)
    if isinstance(name, str) and name in BY_NAME:
        return BY_NAME[name]
    if isinstance(given, str | type):
        with contextlib.suppress(TypeError, ValueError, SyntaxError):
            return BY_NAME.get(importlib.import_module("numpy").dtype(given).name)
    return None


def dtype_of(given: object) -> DType:
    """The type for one of Ferry's, one of Python's four types of number, or NumPy's spelling of one."""
    found = _find(given)
    if not found:
        raise TypeError(f"Ferry has no type {getattr(given, '__name__', given)}, only {', '.join(BY_NAME)}")
    return found


def real_type(dtype: DType) -> DType:
    return {complex64: float32, complex128: float64}.get(dtype, dtype)


def complex_type(dtype: DType) -> DType:
    return complex64 if real_type(dtype) is float32 else complex128

"""The types of element. The extension module derives their table from the C headers."""

import contextlib
import importlib

from . import _c, _ferry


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


def _define(code: int, name: str, kind: str, itemsize: int) -> DType:
    made = DType(name)
    made.code, made.kind, made.itemsize = code, kind, itemsize
    return made


BY_CODE = [_define(code, *row) for code, row in enumerate(_ferry.TYPES)]
BY_NAME = {each.name: each for each in BY_CODE}

# The types that the package's own rules name.
boolean, int32, int64, uint64 = BY_NAME["bool"], BY_NAME["int32"], BY_NAME["int64"], BY_NAME["uint64"]
float32, float64 = BY_NAME["float32"], BY_NAME["float64"]
complex64, complex128 = BY_NAME["complex64"], BY_NAME["complex128"]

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

"""The types, and the functions that ask about types and devices."""

import builtins
from dataclasses import dataclass
from typing import Any

from .. import _ferry
from .._arrays import Array, Context, shared_context
from .._support import FerryError
from .._types import BY_CODE, BY_NAME, AnyType, DType, StandardType, dtype_of, real_type

__all__ = [
    "__array_namespace_info__", "bool", "can_cast", "complex64", "complex128", "finfo", "float32", "float64",
    "iinfo", "int32", "int64", "isdtype", "result_type", "uint8", "uint32", "uint64",
]  # fmt: skip

_STANDARD = {name: StandardType(dtype) for name, dtype in BY_NAME.items()}
bool, uint8, uint32, uint64 = (_STANDARD[name] for name in ("bool", "uint8", "uint32", "uint64"))
int32, int64, float32, float64 = (_STANDARD[name] for name in ("int32", "int64", "float32", "float64"))
complex64, complex128 = _STANDARD["complex64"], _STANDARD["complex128"]
_KINDS = {
    "bool": "b",
    "signed integer": "i",
    "unsigned integer": "u",
    "integral": "iu",
    "real floating": "f",
    "complex floating": "c",
    "numeric": "iufc",
}
Kind = AnyType | tuple[AnyType, ...]


def _type_of(given: object) -> DType:
    """Of a type, an array or a NumPy scalar."""
    own = getattr(given, "dtype", given)
    return dtype_of(given if isinstance(given, type) else own)


def _is_python_number(given: object) -> builtins.bool:
    return isinstance(given, int | float | complex) and not hasattr(given, "dtype")


def result_type(*arrays_and_dtypes: Any) -> DType:
    numbers = [each for each in arrays_and_dtypes if _is_python_number(each)]
    types = [_type_of(each) for each in arrays_and_dtypes if not _is_python_number(each)]
    if not types:
        raise ValueError("at least one array or type is needed")
    code = types[0].code
    for other in types:
        code = _ferry.promote_types(code, other.code)
    for number in numbers:
        code = _ferry.promote(code, number)
    return BY_CODE[code]


def can_cast(from_: AnyType | Array, to: AnyType, /) -> builtins.bool:
    return result_type(from_, to) is dtype_of(to)


def isdtype(dtype: AnyType, kind: Kind) -> builtins.bool:
    if isinstance(kind, tuple):
        return any(isdtype(dtype, each) for each in kind)
    return dtype_of(dtype).kind in _KINDS[str(kind)] if kind in _KINDS else dtype_of(dtype) is dtype_of(kind)


@dataclass(frozen=True)
class FloatInfo:
    bits: int
    eps: float
    max: float
    min: float
    smallest_normal: float
    dtype: StandardType


@dataclass(frozen=True)
class IntegerInfo:
    bits: int
    max: int
    min: int
    dtype: StandardType


def finfo(type: AnyType | Array, /) -> FloatInfo:
    real = real_type(_type_of(type))
    if real.kind != "f":
        raise ValueError(f"{real} is no floating-point type")
    eps, exponent = (2.0**-23, 127) if real == float32 else (2.0**-52, 1023)
    largest = (2 - eps) * 2.0**exponent
    return FloatInfo(8 * real.itemsize, eps, largest, -largest, 2.0 ** (1 - exponent), _STANDARD[real])


def iinfo(type: AnyType | Array, /) -> IntegerInfo:
    dtype = _type_of(type)
    if dtype.kind not in "iu":
        raise ValueError(f"{dtype} is no integer type")
    bits = 8 * dtype.itemsize
    least = -(2 ** (bits - 1)) if dtype.kind == "i" else 0
    return IntegerInfo(bits, least + 2**bits - 1, least, _STANDARD[dtype])


class __array_namespace_info__:
    def capabilities(self) -> dict[str, Any]:
        return {"boolean indexing": True, "data-dependent shapes": True, "max dimensions": 8}

    def default_device(self) -> Context:
        return shared_context(None)

    def default_dtypes(self, *, device: Context | None = None) -> dict[str, StandardType]:
        return {
            "real floating": float64,
            "complex floating": complex128,
            "integral": int64,
            "indexing": int64,
        }

    def dtypes(self, *, device: Context | None = None, kind: Kind | None = None) -> dict[str, StandardType]:
        return {name: dtype for name, dtype in _STANDARD.items() if kind is None or isdtype(dtype, kind)}

    def devices(self) -> list[Context]:
        found = [shared_context("host"), shared_context("sim")]
        try:
            while True:
                found.append(shared_context(f"cuda:{len(found) - 2}"))
        except FerryError:
            return found

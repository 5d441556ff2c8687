"""Element-wise functions. Each is one kernel, after any conversion that promoting the types takes."""

from collections.abc import Callable
from typing import Any

from .. import _c, _ferry
from .._arrays import Array, checked, module
from .._types import boolean, int32
from ._creation import Number, astype

Operand = Array | Number


def _unary(function: int) -> Callable[[Array], Array]:
    def apply(x: Array, /) -> Array:
        return _ferry.apply(function, x)

    return apply


def _binary(function: int) -> Callable[[Operand, Operand], Array]:
    def apply(x1: Operand, x2: Operand, /) -> Array:
        return _ferry.apply(function, x1, x2)

    return apply


def _truth(x: Operand) -> Operand:
    if isinstance(x, Array):
        return astype(x, boolean, copy=False)
    return x if x is None or hasattr(x, "__len__") else bool(x)  # apply refuses what is no number


def _logical(function: int) -> Callable[[Operand, Operand], Array]:
    def apply(x1: Operand, x2: Operand, /) -> Array:
        return _ferry.apply(function, _truth(x1), _truth(x2))

    return apply


class _Add:
    def __call__(self, x1: Operand, x2: Operand, /) -> Array:
        return _ferry.apply(_c.ADD, x1, x2)

    def at(self, x: Array, key: Any, values: Operand, /) -> None:
        """x[key] += values, where an index may repeat. It is NumPy's and CuPy's, and not the standard's."""
        module("ferry._indexing").add_at(checked(x), key, values)


add = _Add()
subtract = _binary(_c.SUBTRACT)
multiply = _binary(_c.MULTIPLY)
divide = _binary(_c.DIVIDE)
floor_divide = _binary(_c.FLOOR_DIVIDE)
remainder = _binary(_c.REMAINDER)
pow = _binary(_c.POWER)
minimum = _binary(_c.MINIMUM)
maximum = _binary(_c.MAXIMUM)
equal = _binary(_c.EQUAL)
not_equal = _binary(_c.NOT_EQUAL)
less = _binary(_c.LESS)
less_equal = _binary(_c.LESS_EQUAL)
greater = _binary(_c.GREATER)
greater_equal = _binary(_c.GREATER_EQUAL)
bitwise_and = _binary(_c.AND)
bitwise_or = _binary(_c.OR)
bitwise_xor = _binary(_c.XOR)
bitwise_left_shift = _binary(_c.SHIFT_LEFT)
bitwise_right_shift = _binary(_c.SHIFT_RIGHT)
atan2 = _binary(_c.ATAN2)
hypot = _binary(_c.HYPOT)
copysign = _binary(_c.COPY_SIGN)
logaddexp = _binary(_c.LOG_ADD_EXP)
logical_and = _logical(_c.AND)
logical_or = _logical(_c.OR)
logical_xor = _logical(_c.XOR)
logical_not = _unary(_c.NOT)
negative = _unary(_c.NEGATE)
abs = _unary(_c.ABS)
conj = _unary(_c.CONJUGATE)
sign = _unary(_c.SIGN)
signbit = _unary(_c.SIGN_BIT)
isfinite = _unary(_c.IS_FINITE)
isinf = _unary(_c.IS_INFINITE)
isnan = _unary(_c.IS_NAN)
floor = _unary(_c.FLOOR)
ceil = _unary(_c.CEIL)
round = _unary(_c.ROUND)
trunc = _unary(_c.TRUNC)
sqrt = _unary(_c.SQRT)
exp = _unary(_c.EXP)
expm1 = _unary(_c.EXPM1)
log = _unary(_c.LOG)
log1p = _unary(_c.LOG1P)
log2 = _unary(_c.LOG2)
log10 = _unary(_c.LOG10)
sin = _unary(_c.SIN)
cos = _unary(_c.COS)
tan = _unary(_c.TAN)
asin = _unary(_c.ASIN)
acos = _unary(_c.ACOS)
atan = _unary(_c.ATAN)
sinh = _unary(_c.SINH)
cosh = _unary(_c.COSH)
tanh = _unary(_c.TANH)
asinh = _unary(_c.ASINH)
acosh = _unary(_c.ACOSH)
atanh = _unary(_c.ATANH)


def positive(x: Array, /) -> Array:
    return +checked(x)


def square(x: Array, /) -> Array:
    factor = astype(x, int32) if checked(x).dtype is boolean else x
    return multiply(factor, factor)


def reciprocal(x: Array, /) -> Array:
    if checked(x).dtype.kind not in "fc":
        raise TypeError(f"reciprocal takes floats, not {x.dtype}: write 1 / x")
    return divide(1, x)


def nextafter(x1: Operand, x2: Operand, /) -> Array:
    if module("ferry.xp").result_type(x1, x2).kind != "f":
        raise TypeError("nextafter takes real floats, whose precision sets its step")
    return _ferry.apply(_c.NEXT_AFTER, x1, x2)


def bitwise_invert(x: Array, /) -> Array:
    return ~checked(x)


def real(x: Array, /) -> Array:
    return checked(x).real


def imag(x: Array, /) -> Array:
    return checked(x).imag


def clip(x: Array, /, min: Operand | None = None, max: Operand | None = None) -> Array:
    out, kind = checked(x), x.dtype.kind
    if kind in "iu":  # an integer beyond the type's range bounds nothing
        ends = module("ferry.xp").iinfo(x)
        min = None if isinstance(min, int) and min <= ends.min else min
        max = None if isinstance(max, int) and max >= ends.max else max
    if min is not None and max is not None and (kind != "f" or hasattr(max, "dtype")):
        out = astype(x, module("ferry.xp").result_type(x, min, max), copy=False)  # `max` may widen `min` too
    out = out if min is None else maximum(out, min)
    out = out if max is None else minimum(out, max)
    return x.copy() if out is x else out


__all__ = [
    "abs", "acos", "acosh", "add", "asin", "asinh", "atan", "atan2", "atanh", "bitwise_and", "bitwise_invert",
    "bitwise_left_shift", "bitwise_or", "bitwise_right_shift", "bitwise_xor", "ceil", "clip", "conj",
    "copysign", "cos", "cosh", "divide", "equal", "exp", "expm1", "floor", "floor_divide", "greater",
    "greater_equal", "hypot", "imag", "isfinite", "isinf", "isnan", "less", "less_equal", "log", "log10",
    "log1p", "log2", "logaddexp", "logical_and", "logical_not", "logical_or", "logical_xor", "maximum",
    "minimum", "multiply", "negative", "nextafter", "not_equal", "positive", "pow", "real", "reciprocal",
    "remainder", "round", "sign", "signbit", "sin", "sinh", "sqrt", "square", "subtract", "tan", "tanh",
    "trunc",
]  # fmt: skip

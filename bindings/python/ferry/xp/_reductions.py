"""Reductions and running sums. Their results stay on the device."""

import math
import operator

from .. import _c, _ferry
from .._arrays import Array, Shape, checked, live_rows
from .._types import AnyType, DType, boolean, complex128, dtype_of, float64, int64, real_type, uint64
from ._creation import astype, empty, full
from ._elementwise import abs, sqrt
from ._manipulation import Axes, along, axes_of, axis_of, concat, moveaxis, reshape
from ._scaled_products import multiply_running, product_of_rows, scan_distances

__all__ = [
    "all", "any", "argmax", "argmin", "count_nonzero", "cumulative_prod", "cumulative_sum", "diff", "max",
    "mean", "min", "prod", "std", "sum", "var",
]  # fmt: skip


def _result_shape(x: Array, axes: Shape, keepdims: bool) -> Shape:
    return tuple(
        1 if axis in axes else length for axis, length in enumerate(x.shape) if keepdims or axis not in axes
    )


def _reduce(
    reduction: int, x: Array, axis: Axes, keepdims: bool, dtype: DType, takes_none: bool = False
) -> Array:
    if axis is None and not keepdims and x.size:
        return _ferry.reduce(reduction, x, _c.ALL_AXES, dtype.code, ())
    axes = axes_of(axis, checked(x).ndim)
    if not takes_none and not math.prod(x.shape[each] for each in axes):
        raise ValueError("a minimum or a maximum needs at least one element")
    if len(axes) == x.ndim:
        return _ferry.reduce(reduction, x, _c.ALL_AXES, dtype.code, _result_shape(x, axes, keepdims))
    out = x
    for each in sorted(axes, reverse=True):
        out = _ferry.reduce(reduction, out, each, dtype.code, _result_shape(out, (each,), keepdims))
    return astype(out, dtype, copy=out is x)


_TOTALS = {"b": int64, "i": int64, "u": uint64}


def _total_type(x: Array, dtype: AnyType | None) -> DType:
    own = checked(x).dtype
    return dtype_of(dtype) if dtype else _TOTALS.get(own.kind, own)


def sum(x: Array, /, axis: Axes = None, *, dtype: AnyType | None = None, keepdims: bool = False) -> Array:
    total = _total_type(x, dtype)
    if total is boolean:
        return any(x, axis, keepdims=keepdims)
    # The library widens within a kind by itself.
    if dtype and (total.kind != x.dtype.kind or total.itemsize < x.dtype.itemsize):
        x = astype(x, total)
    return _reduce(_c.SUM, x, axis, keepdims, total, True)


def min(x: Array, /, axis: Axes = None, *, keepdims: bool = False) -> Array:
    if x.dtype is boolean:  # a counted view may have no rows, whose minimum as bytes is 255
        return ~max(~x, axis, keepdims=keepdims)
    return _reduce(_c.MIN, x, axis, keepdims, x.dtype)


def max(x: Array, /, axis: Axes = None, *, keepdims: bool = False) -> Array:
    return _reduce(_c.MAX, x, axis, keepdims, x.dtype)


def argmin(x: Array, /, axis: int | None = None, *, keepdims: bool = False) -> Array:
    return _reduce(_c.ARGMIN, x, None if axis is None else operator.index(axis), keepdims, int64)


def argmax(x: Array, /, axis: int | None = None, *, keepdims: bool = False) -> Array:
    return _reduce(_c.ARGMAX, x, None if axis is None else operator.index(axis), keepdims, int64)


def any(x: Array, /, axis: Axes = None, *, keepdims: bool = False) -> Array:
    return _reduce(_c.MAX, astype(x, boolean, copy=False), axis, keepdims, boolean, takes_none=True)


def all(x: Array, /, axis: Axes = None, *, keepdims: bool = False) -> Array:
    return ~any(checked(x) == 0, axis, keepdims=keepdims)


def count_nonzero(x: Array, /, axis: Axes = None, *, keepdims: bool = False) -> Array:
    return sum(astype(x, boolean, copy=False), axis, keepdims=keepdims)


def prod(x: Array, /, axis: Axes = None, *, dtype: AnyType | None = None, keepdims: bool = False) -> Array:
    axes, total = axes_of(axis, checked(x).ndim), _total_type(x, dtype)
    shape, count = _result_shape(x, axes, keepdims), math.prod(x.shape[each] for each in axes)
    if count == 0:
        return full(shape, 1, dtype=total, device=x.device)
    factors = reshape(astype(moveaxis(x, axes, range(len(axes))), total), (count, math.prod(shape)))
    return reshape(astype(product_of_rows(factors), total), shape)


def _precise_mean(x: Array, axis: Axes, keepdims: bool, correction: float = 0) -> Array:
    axes = axes_of(axis, x.ndim)
    count = math.prod(x.shape[each] for each in axes)
    total = sum(x, axis, dtype=complex128 if x.dtype.kind == "c" else float64, keepdims=keepdims)
    if count and 0 in axes and (rows := live_rows(x)) is not None:
        live = rows * (count // len(x))
        total /= _ferry.where(live > correction, live - correction, math.nan)
    else:
        total /= count - correction if count > correction else math.nan
    return total


def _float_type(x: Array) -> DType:
    return x.dtype if checked(x).dtype.kind in "fc" else float64


def mean(x: Array, /, axis: Axes = None, *, keepdims: bool = False) -> Array:
    return astype(_precise_mean(checked(x), axis, keepdims), _float_type(x), copy=False)


def var(x: Array, /, axis: Axes = None, *, correction: float = 0.0, keepdims: bool = False) -> Array:
    squares = abs(x - mean(x, axis, keepdims=True)) ** 2
    return astype(_precise_mean(squares, axis, keepdims, correction), real_type(_float_type(x)), copy=False)


def std(x: Array, /, axis: Axes = None, *, correction: float = 0.0, keepdims: bool = False) -> Array:
    return sqrt(var(x, axis, correction=correction, keepdims=keepdims))


def _running(x: Array, axis: int | None, dtype: AnyType | None, include_initial: bool, adds: bool) -> Array:
    if axis is None and checked(x).ndim > 1:
        raise ValueError("an array of several dimensions needs an axis")
    values = x if x.ndim else x[None]
    own = axis_of(axis or 0, values.ndim)
    shape = [length + (each == own and include_initial) for each, length in enumerate(values.shape)]
    out = empty(shape, dtype=_total_type(x, dtype), device=x.device)
    along(out, own, 0, int(include_initial))[...] = 0 if adds else 1
    running = moveaxis(along(out, own, int(include_initial)), own, 0)
    running[...] = moveaxis(values, own, 0)
    if not adds:
        multiply_running(running)
    elif running.size == len(running) and out.dtype is not boolean:
        _c.prefix_sum(running, _c.INCLUSIVE, running)
    else:
        for distance in scan_distances(len(running)):
            running[distance:] += running[:-distance]
    return out


def cumulative_sum(
    x: Array, /, *, axis: int | None = None, dtype: AnyType | None = None, include_initial: bool = False
) -> Array:
    return _running(x, axis, dtype, include_initial, adds=True)


def cumulative_prod(
    x: Array, /, *, axis: int | None = None, dtype: AnyType | None = None, include_initial: bool = False
) -> Array:
    return _running(x, axis, dtype, include_initial, adds=False)


def diff(
    x: Array, /, *, axis: int = -1, n: int = 1, prepend: Array | None = None, append: Array | None = None
) -> Array:
    own, parts = axis_of(axis, checked(x).ndim), [each for each in (prepend, x, append) if each is not None]
    if n < 0:
        raise ValueError(f"the order of a difference cannot be {n}")
    if n == 0:
        return x.copy()
    out = concat(parts, axis=own) if len(parts) > 1 else x
    for _ in range(n):
        later, earlier = along(out, own, 1), along(out, own, 0, -1)
        out = later != earlier if out.dtype is boolean else later - earlier
    return out

"""Making arrays, and changing their type. Only asarray uploads: the others fill on the device."""

import math
from collections.abc import Sequence
from typing import Any

from .. import _c, _ferry
from .._arrays import Array, Context, checked, context_of, module, share
from .._types import AnyType, DType, boolean, complex128, dtype_of, float64, int64

__all__ = [
    "arange", "asarray", "astype", "empty", "empty_like", "eye", "from_dlpack", "full", "full_like",
    "linspace", "meshgrid", "ones", "ones_like", "tril", "triu", "zeros", "zeros_like",
]  # fmt: skip

Device = Context | str | None
Number = bool | int | float | complex


def _type_for(number: object) -> DType:
    if hasattr(number, "dtype"):
        return dtype_of(number.dtype)
    return (
        boolean
        if isinstance(number, bool)
        else int64
        if isinstance(number, int)
        else complex128
        if isinstance(number, complex)
        else float64
    )


def empty(shape: int | Sequence[int], *, dtype: AnyType | None = None, device: Device = None) -> Array:
    return context_of(device).empty(shape, dtype or float64)


def full(
    shape: int | Sequence[int],
    fill_value: Number | Array,
    *,
    dtype: AnyType | None = None,
    device: Device = None,
) -> Array:
    out = empty(shape, dtype=dtype or _type_for(fill_value), device=device)
    out[...] = fill_value
    return out


def zeros(shape: int | Sequence[int], dtype: AnyType | None = None, *, device: Device = None) -> Array:
    return full(shape, 0, dtype=dtype or float64, device=device)


def ones(shape: int | Sequence[int], dtype: AnyType | None = None, *, device: Device = None) -> Array:
    return full(shape, 1, dtype=dtype or float64, device=device)


def empty_like(x: Array, /, *, dtype: AnyType | None = None, device: Device = None) -> Array:
    made = empty(x.shape, dtype=dtype or x.dtype, device=device or x.device)
    return _ferry.counted_like(made, x) if made.device is x.device else made


def full_like(
    x: Array, /, fill_value: Number | Array, *, dtype: AnyType | None = None, device: Device = None
) -> Array:
    out = empty_like(x, dtype=dtype, device=device)
    out[...] = fill_value
    return out


def zeros_like(x: Array, /, *, dtype: AnyType | None = None, device: Device = None) -> Array:
    return full_like(x, 0, dtype=dtype, device=device)


def ones_like(x: Array, /, *, dtype: AnyType | None = None, device: Device = None) -> Array:
    return full_like(x, 1, dtype=dtype, device=device)


def astype(x: Array, dtype: AnyType, /, *, copy: bool = True, device: Device = None) -> Array:
    moved = checked(x).to_device(device or x.device)
    if moved.dtype is dtype_of(dtype) and (not copy or moved is not x):
        return moved
    out = empty_like(moved, dtype=dtype)
    out[...] = moved
    return out


def _holds_arrays(obj: object) -> bool:
    return isinstance(obj, Array) or (isinstance(obj, list | tuple) and any(map(_holds_arrays, obj[:1])))


def asarray(
    obj: Any, /, dtype: AnyType | None = None, *, device: Device = None, copy: bool | None = None
) -> Array:
    if isinstance(obj, Array):
        out = astype(obj, dtype or obj.dtype, copy=bool(copy), device=device)
        if copy is False and out is not obj:
            raise ValueError("another type or device needs a copy, and `copy` is False")
        return out
    if copy is False:
        raise ValueError("values from the host need a copy, and `copy` is False: from_dlpack shares memory")
    if isinstance(obj, Number):
        return full((), obj, dtype=dtype, device=device)
    if _holds_arrays(obj):
        parts = [asarray(each, dtype, device=device) for each in obj]
        return checked(module("ferry.xp").stack(parts))
    return context_of(device).from_host(module("numpy").asarray(obj, dtype and dtype_of(dtype).name))


def from_dlpack(x: Any, /, *, device: Device = None, copy: bool | None = None) -> Array:
    shared = x[...] if isinstance(x, Array) else share(x, None, keeps_bool=True)
    return asarray(shared, device=device, copy=copy)


def counting(count: int, dtype: DType, device: Device) -> Array:
    """0, 1, ..., count - 1."""
    out = empty(count, dtype=dtype, device=device)
    _c.iota(out, 0, 1)
    return out


def arange(
    start: float,
    /,
    stop: float | None = None,
    step: float = 1,
    *,
    dtype: AnyType | None = None,
    device: Device = None,
) -> Array:
    start, stop = (0, start) if stop is None else (start, stop)
    if all(hasattr(each, "__index__") for each in (start, stop, step)):
        steps = range(int(start), int(stop), int(step))
        dtype = dtype_of(dtype or int64)
        if dtype.kind in "iu":  # exact, since integers wrap
            out, half = counting(len(steps), int64, device), 2**63
            out *= (steps.step + half) % (2 * half) - half
            out += (steps.start + half) % (2 * half) - half
            return astype(out, dtype, copy=False)
    out = empty(max(math.ceil((stop - start) / step), 0), device=device)
    _c.iota(out, start, step)
    return astype(out, dtype or float64, copy=False)


def linspace(
    start: Number,
    stop: Number,
    /,
    num: int,
    *,
    dtype: AnyType | None = None,
    device: Device = None,
    endpoint: bool = True,
) -> Array:
    intervals = max(num - endpoint, 1)
    out = counting(num, float64, device) * (stop / intervals - start / intervals) + start
    out[:1] = start
    if endpoint and num > 1:
        out[-1] = stop
    return astype(out, dtype or out.dtype, copy=False)


def _diagonal_numbers(rows: int, columns: int, device: Device) -> Array:
    return counting(columns, int64, device) - counting(rows, int64, device)[:, None]


def eye(
    n_rows: int,
    n_cols: int | None = None,
    /,
    *,
    k: int = 0,
    dtype: AnyType | None = None,
    device: Device = None,
) -> Array:
    return astype(
        _diagonal_numbers(n_rows, n_rows if n_cols is None else n_cols, device) == k, dtype or float64
    )


def _where_kept(kept: Array, x: Array) -> Array:
    out = zeros_like(x)
    _c.where(out, kept, x, out)
    return out


def tril(x: Array, /, *, k: int = 0) -> Array:
    return _where_kept(_diagonal_numbers(x.shape[-2], x.shape[-1], x.device) <= k, x)


def triu(x: Array, /, *, k: int = 0) -> Array:
    return _where_kept(_diagonal_numbers(x.shape[-2], x.shape[-1], x.device) >= k, x)


def meshgrid(*arrays: Array, indexing: str = "xy") -> list[Array]:
    if indexing not in ("xy", "ij"):
        raise ValueError(f'`indexing` is "xy" or "ij", not {indexing!r}')
    axes = list(range(len(arrays)))
    if indexing == "xy":
        axes[:2] = axes[1::-1]
    shape = [arrays[axis].size for axis in axes]
    return [
        x._view(shape, [x._strides[0] * (axis == own) for axis in axes]).copy()
        for own, x in enumerate(arrays)
    ]

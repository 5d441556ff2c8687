"""Making arrays, and changing their type. Only asarray uploads: the others fill on the device."""

import cmath
import math
import operator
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
    for kind, dtype in ((bool, boolean), (int, int64), (complex, complex128)):
        if isinstance(number, kind):
            return dtype
    return float64


def empty(shape: int | Sequence[int], *, dtype: AnyType | None = None, device: Device = None) -> Array:
    return context_of(device).empty(shape, dtype or float64)


def full(
    shape: int | Sequence[int],
    fill_value: Number | Array,
    *,
    dtype: AnyType | None = None,
    device: Device = None,
) -> Array:
    if isinstance(fill_value, Sequence):
        fill_value = asarray(fill_value, dtype, device=device)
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
    shared = x[...] if isinstance(x, Array) else share(x, None, may_copy=copy is not False)
    must_copy = shared._is_read_only and not isinstance(x, Array)
    return asarray(shared, device=device, copy=True if must_copy else copy)


def counting(count: int, dtype: DType, device: Device) -> Array:
    """0, 1, ..., count - 1."""
    out = empty(count, dtype=dtype, device=device)
    _c.iota(out, 0, 1)
    return out


def _number(given: Any) -> Any:
    """A Python number, for one of NumPy's or an array of no dimensions."""
    if getattr(given, "ndim", 0):
        raise TypeError(f"a number is needed, not an array of the shape {given.shape}")
    return given.item() if hasattr(given, "item") else given


def _whole_range(steps: range, dtype: DType, device: Device) -> Array:
    """It is exact, since integers wrap."""
    limits = module("ferry.xp").iinfo(dtype)
    if steps and not all(limits.min <= end <= limits.max for end in (steps[0], steps[-1])):
        raise OverflowError(f"{steps} is out of bounds for {dtype}")
    out, half = counting(len(steps), int64, device), 2**63
    out *= (steps.step + half) % (2 * half) - half
    out += (steps.start + half) % (2 * half) - half
    return astype(out, dtype, copy=False)


def arange(
    start: float,
    /,
    stop: float | None = None,
    step: float = 1,
    *,
    dtype: AnyType | None = None,
    device: Device = None,
) -> Array:
    start, stop, step = map(_number, (0, start, step) if stop is None else (start, stop, step))
    are_integers = all(isinstance(each, int) for each in (start, stop, step))
    chosen = dtype_of(dtype or (int64 if are_integers else float64))
    if chosen.kind in "iu":
        if start % 1 or step % 1:
            raise ValueError(f"a range of {chosen} needs a whole start and step, not {start} and {step}")
        end = math.ceil(stop) if step > 0 else math.floor(stop)
        return _whole_range(range(int(start), end, int(step)), chosen, device)
    count = math.ceil((stop - start) / step)
    is_ahead = start != stop and (start < stop) == (step > 0)  # the quotient may underflow to 0
    out = empty(max(count, int(is_ahead)), device=device)
    _c.iota(out, start, step if count > 1 else 0)
    return astype(out, chosen, copy=False)


def _in_double(end: Any) -> Any:
    """An array stays on the device."""
    if isinstance(end, Array) and end.ndim == 0:
        return astype(end, complex128 if end.dtype.kind == "c" else float64)
    return _number(end) * 1.0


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
    typed = [end.dtype for end in (start, stop) if hasattr(end, "dtype")]
    first, last, count = _in_double(start), _in_double(stop), operator.index(num)
    intervals = max(count - bool(endpoint), 1)
    step = (last - first) / intervals
    if not isinstance(step, Array) and cmath.isinf(step):
        step = last / intervals - first / intervals
    out = counting(count, float64, device) * step + first
    out[:1] = first
    if endpoint and count > 1:
        out[-1] = last
    if dtype and dtype_of(dtype).kind in "iu":
        out = _ferry.apply(_c.FLOOR, out)
    elif typed and not dtype:
        dtype = module("ferry.xp").result_type(*typed, start, stop, 1.0)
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
    arrays = tuple(checked(x).reshape(-1) for x in arrays)
    axes = list(range(len(arrays)))
    if indexing == "xy":
        axes[:2] = axes[1::-1]
    shape = [arrays[axis].size for axis in axes]
    return [
        x._view(shape, [x._strides[0] * (axis == own) for axis in axes]).copy()
        for own, x in enumerate(arrays)
    ]

"""Rearranging arrays. A result is a view where strides can describe it."""

import math
import operator
from collections.abc import Sequence

from .. import _ferry
from .._arrays import Array, Shape, checked, shape_of
from ._creation import empty, empty_like
from ._inspection import result_type

__all__ = [
    "broadcast_arrays", "broadcast_to", "concat", "expand_dims", "flip", "matrix_transpose", "moveaxis",
    "permute_dims", "reshape", "roll", "squeeze", "stack", "tile", "unstack",
]  # fmt: skip

Axes = int | Sequence[int] | None


class AxisError(ValueError, IndexError):
    """The standard asks for either, by function."""


def axis_of(axis: int, ndim: int) -> int:
    index = operator.index(axis)
    if not -ndim <= index < ndim:
        raise AxisError(f"an array of {ndim} dimensions has no axis {index}")
    return index % ndim


def axes_of(axes: Axes, ndim: int) -> Shape:
    """None is all of them."""
    found = tuple(range(ndim)) if axes is None else tuple(axis_of(axis, ndim) for axis in shape_of(axes))
    if len(set(found)) < len(found):
        raise AxisError(f"the axes {axes} repeat one")
    return found


def along(x: Array, axis: int, start: int | None, stop: int | None = None) -> Array:
    """x[start:stop] along an axis."""
    return x[(*[slice(None)] * axis, slice(start, stop))]


def broadcast_shapes(*shapes: Shape, error: type[Exception] = ValueError) -> Shape:
    ndim = max(map(len, shapes), default=0)
    lengths = [
        set(each) - {1}
        for each in zip(*((1,) * (ndim - len(shape)) + shape for shape in shapes), strict=True)
    ]
    if any(len(each) > 1 for each in lengths):
        raise error(f"the shapes {' and '.join(map(str, shapes))} do not broadcast together")
    return tuple(max(each, default=1) for each in lengths)


def broadcast_to(x: Array, /, shape: Sequence[int]) -> Array:
    wanted = shape_of(shape)
    if broadcast_shapes(checked(x).shape, wanted) != wanted:
        raise ValueError(f"the shape {x.shape} does not broadcast to {wanted}")
    strides = [stride * (length != 1) for length, stride in zip(x.shape, x._strides, strict=True)]
    view = x._view(wanted, [0] * (len(wanted) - x.ndim) + strides)
    _ferry.forbid_writing(view)
    return view


def broadcast_arrays(*arrays: Array) -> list[Array]:
    shape = broadcast_shapes(*(x.shape for x in arrays))
    return [x[...] if x.shape == shape else broadcast_to(x, shape) for x in arrays]


def permute_dims(x: Array, /, axes: Sequence[int]) -> Array:
    order, shape, strides = axes_of(shape_of(axes), checked(x).ndim), x.shape, x._strides
    if len(order) != x.ndim:
        raise AxisError(f"{axes} does not order the {x.ndim} axes")
    return x._view([shape[axis] for axis in order], [strides[axis] for axis in order])


def moveaxis(x: Array, source: int | Sequence[int], destination: int | Sequence[int], /) -> Array:
    moved = axes_of(source, x.ndim)
    order = [axis for axis in range(x.ndim) if axis not in moved]
    for place, axis in sorted(zip(axes_of(destination, x.ndim), moved, strict=True)):
        order.insert(place, axis)
    return permute_dims(x, order)


def matrix_transpose(x: Array, /) -> Array:
    return moveaxis(x, -1, -2)


def expand_dims(x: Array, /, axis: int = 0) -> Array:
    return checked(x)[(*[slice(None)] * axis_of(axis, x.ndim + 1), None)]


def squeeze(x: Array, /, axis: int | Sequence[int]) -> Array:
    axes = axes_of(axis, checked(x).ndim)
    if any(x.shape[each] != 1 for each in axes):
        raise ValueError(f"only axes of length 1 can be removed, and {axis} of {x.shape} is not")
    return x[tuple(0 if each in axes else slice(None) for each in range(x.ndim))]


def flip(x: Array, /, *, axis: Axes = None) -> Array:
    axes = axes_of(axis, checked(x).ndim)
    return x[tuple(slice(None, None, -1 if each in axes else 1) for each in range(x.ndim))]


def reshape(x: Array, /, shape: int | Sequence[int], *, copy: bool | None = None) -> Array:
    given = shape_of(shape)
    view = None if copy else _ferry.reshape(x, given)
    if view is not None:
        return view
    known = math.prod(length for length in given if length != -1)
    wanted = tuple(checked(x).size // known if length == -1 and known else length for length in given)
    if given.count(-1) > 1 or min(wanted, default=0) < 0 or math.prod(wanted) != x.size:
        raise ValueError(f"an array of the shape {x.shape} does not fit {given}")
    if copy is False:
        raise ValueError("these strides need a copy for that shape, and `copy` is False")
    out = empty(wanted, dtype=x.dtype, device=x.device)
    checked(_ferry.reshape(out, x.shape))[...] = x
    return out


def concat(arrays: Sequence[Array], /, *, axis: int | None = 0) -> Array:
    parts = [reshape(x, -1) if axis is None else checked(x) for x in arrays]
    dtype = result_type(*parts)
    joined = axis_of(axis or 0, parts[0].ndim)
    before, after = parts[0].shape[:joined], parts[0].shape[joined + 1 :]
    if any(
        x.ndim != parts[0].ndim or (x.shape[:joined], x.shape[joined + 1 :]) != (before, after) for x in parts
    ):
        raise ValueError(f"the shapes {[x.shape for x in parts]} differ in more than axis {joined}")
    out, start = (
        empty((*before, sum(x.shape[joined] for x in parts), *after), dtype=dtype, device=parts[0].device),
        0,
    )
    for x in parts:
        along(out, joined, start, start + x.shape[joined])[...] = x
        start += x.shape[joined]
    return out


def stack(arrays: Sequence[Array], /, *, axis: int = 0) -> Array:
    return concat([expand_dims(x, axis) for x in arrays], axis=axis)


def unstack(x: Array, /, *, axis: int = 0) -> tuple[Array, ...]:
    return tuple(moveaxis(x, axis, 0))


def roll(x: Array, /, shift: int | Sequence[int], axis: Axes = None) -> Array:
    if axis is None:
        return reshape(roll(reshape(x, -1), sum(shape_of(shift)), 0), x.shape)
    axes, shifts, out = shape_of(axis), shape_of(shift), checked(x)
    for given, distance in zip(axes, shifts * len(axes) if len(shifts) == 1 else shifts, strict=True):
        own, source, out = axis_of(given, x.ndim), out, empty_like(x)
        kept = x.shape[own] - distance % max(x.shape[own], 1)
        along(out, own, x.shape[own] - kept)[...] = along(source, own, 0, kept)
        along(out, own, 0, x.shape[own] - kept)[...] = along(source, own, kept)
    return x.copy() if out is x else out


def tile(x: Array, repetitions: Sequence[int], /) -> Array:
    counts = shape_of(repetitions)
    out = checked(x)[(None,) * (len(counts) - x.ndim)].copy()
    for axis, count in enumerate(counts, out.ndim - len(counts)):
        before, after = out.shape[:axis], out.shape[axis + 1 :]
        rows = reshape(out, (math.prod(before), 1, out.shape[axis] * math.prod(after)))
        out = reshape(
            broadcast_to(rows, (rows.shape[0], count, rows.shape[2])).copy(),
            (*before, count * out.shape[axis], *after),
        )
    return out

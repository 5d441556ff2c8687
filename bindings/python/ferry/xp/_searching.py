"""Choosing, finding and sorting. A result whose size depends on the values downloads that size."""

import math
import operator
from collections.abc import Sequence
from typing import NamedTuple

from .. import _c, _ferry
from .._arrays import Array, checked
from .._calls import pointers
from .._types import boolean, int64
from ._creation import Number, asarray, astype, counting, empty, empty_like, full_like, ones, zeros_like
from ._elementwise import isnan, minimum
from ._manipulation import (
    axis_of,
    broadcast_to,
    concat,
    expand_dims,
    flip,
    moveaxis,
    reshape,
)
from ._reductions import cumulative_sum

__all__ = [
    "argsort", "nonzero", "repeat", "searchsorted", "sort", "take", "take_along_axis", "unique_all",
    "unique_counts", "unique_inverse", "unique_values", "where",
]  # fmt: skip


def where(condition: Array, x1: Array | Number, x2: Array | Number, /) -> Array:
    return _ferry.where(condition, x1, x2)


def flat_nonzero(x: Array) -> Array:
    """The row-major positions of the elements that are not zero."""
    everywhere, count = counting(checked(x).size, int64, x.device), empty((), dtype=int64, device=x.device)
    found = empty_like(everywhere)
    _c.compact_by_mask(
        count, pointers([found]), pointers([everywhere]), 1, reshape(astype(x, boolean, copy=False), -1)
    )
    return found[: int(count)]


def nonzero(x: Array, /) -> tuple[Array, ...]:
    if checked(x).ndim == 0:
        raise ValueError("an array of no dimensions has no indices")
    found = flat_nonzero(x)
    return (
        (found,)
        if x.ndim == 1
        else tuple(found // math.prod(x.shape[axis + 1 :]) % x.shape[axis] for axis in range(x.ndim))
    )


def _positions(given: Array | int | Sequence[int], x: Array) -> Array:
    """Indices or counts for x. Bools are 0 and 1 here, and no mask."""
    found = asarray(given, device=checked(x).device)
    if found.dtype.kind in "fc" and found.size:
        raise TypeError(f"integers are needed, not {found.dtype}")
    return found if found.dtype.kind in "iu" else astype(found, int64)


def take(x: Array, indices: Array, /, *, axis: int | None = None) -> Array:
    positions = _positions(indices, x)
    if axis is None:
        return reshape(x, -1)[positions]
    return x[(*[slice(None)] * axis_of(axis, x.ndim), positions)]


def take_along_axis(x: Array, indices: Array, /, *, axis: int = -1) -> Array:
    if checked(indices).dtype.kind not in "iu" or indices.ndim != checked(x).ndim:
        raise ValueError(f"the indices must be integers in {x.ndim} dimensions, not {indices!r}")
    key = [
        counting(length, int64, x.device)[(..., *[None] * (x.ndim - 1 - each))]
        for each, length in enumerate(x.shape)
    ]
    key[axis_of(axis, x.ndim)] = indices
    return x[tuple(key)]


def _sorted(x: Array, axis: int, descending: bool, gives_order: bool) -> Array:
    """All lines are sorted as one, and then by the line that they came from. Both sorts are stable."""
    lines = moveaxis(checked(x), axis, -1)
    length, keys = lines.shape[-1], reshape(flip(lines, axis=-1) if descending else lines, -1, copy=True)
    has_many = length < x.size
    order = empty(x.size, dtype=int64, device=x.device) if gives_order or has_many else None
    _c.sort_by_key(keys, order, None, 0, 0)
    out = checked(order) if gives_order else keys
    if has_many:
        _c.sort_by_key(checked(order) // length, None, pointers([out]), 1, (x.size // length).bit_length())
    if gives_order and (has_many or descending):
        out = length - 1 - out % length if descending else out % length
    out = reshape(out, lines.shape)
    return moveaxis(flip(out, axis=-1) if descending else out, -1, axis)


def sort(x: Array, /, *, axis: int = -1, descending: bool = False, stable: bool = True) -> Array:
    return _sorted(x, axis, descending, gives_order=False)


def argsort(x: Array, /, *, axis: int = -1, descending: bool = False, stable: bool = True) -> Array:
    return _sorted(x, axis, descending, gives_order=True)


def searchsorted(
    x1: Array, x2: Array | Number, /, *, side: str = "left", sorter: Array | None = None
) -> Array:
    """A binary search for all values at once, in a few launches for each halving."""
    if side not in ("left", "right"):
        raise ValueError(f'`side` is "left" or "right", not {side!r}')
    if checked(x1).ndim != 1 or (sorter is not None and checked(sorter).shape != x1.shape):
        raise ValueError(f"the sorted array needs one dimension, and a sorter its shape: it is {x1!r}")
    ordered, values = x1 if sorter is None else take(x1, sorter), asarray(x2, device=x1.device)
    before = zeros_like(values, dtype=int64)
    for power in reversed(range(len(ordered).bit_length())):
        more = minimum(before + 2**power, len(ordered))
        last = ordered[more - 1]
        precedes = (
            (last < values) | (isnan(values) & ~isnan(last))
            if side == "left"
            else (last <= values) | isnan(values)
        )
        before = where(precedes, more, before)
    return before


def repeat(x: Array, repeats: int | Array, /, *, axis: int | None = None) -> Array:
    values = reshape(x, -1) if axis is None else checked(x)
    own = axis_of(axis or 0, values.ndim)
    if not isinstance(repeats, Array | Sequence):
        before, after, times = values.shape[: own + 1], values.shape[own + 1 :], operator.index(repeats)
        spread = broadcast_to(expand_dims(values, own + 1), (*before, times, *after))
        return reshape(spread, (*before[:-1], before[-1] * times, *after), copy=True)
    counts = broadcast_to(_positions(repeats, x), (values.shape[own],))
    ends = cumulative_sum(counts, dtype=int64, include_initial=True)
    total = int(where((counts < 0).any(), -1, ends[-1]))
    if total < 0:
        raise ValueError("a number of repeats is negative")
    return take(values, searchsorted(ends[1:], counting(total, int64, x.device), side="right"), axis=own)


class UniqueAll(NamedTuple):
    values: Array
    indices: Array
    inverse_indices: Array
    counts: Array


class UniqueCounts(NamedTuple):
    values: Array
    counts: Array


class UniqueInverse(NamedTuple):
    values: Array
    inverse_indices: Array


def unique_all(x: Array, /) -> UniqueAll:
    flat = reshape(x, -1)
    order = argsort(flat.imag if x.dtype.kind == "c" else flat)
    if x.dtype.kind == "c":
        order = order[argsort(flat.real[order])]
        order = order[argsort((2 * isnan(flat.real) + isnan(flat.imag))[order])]  # NaNs go last
    ordered, is_first, inverse = flat[order], ones(x.size, boolean, device=x.device), empty_like(order)
    is_first[1:] = ordered[1:] != ordered[:-1]
    starts = flat_nonzero(is_first)
    inverse[order] = cumulative_sum(is_first) - 1
    counts = concat([starts[1:], full_like(starts[:1], x.size)]) - starts
    return UniqueAll(ordered[starts], order[starts], reshape(inverse, x.shape), counts)


def unique_counts(x: Array, /) -> UniqueCounts:
    found = unique_all(x)
    return UniqueCounts(found.values, found.counts)


def unique_inverse(x: Array, /) -> UniqueInverse:
    found = unique_all(x)
    return UniqueInverse(found.values, found.inverse_indices)


def unique_values(x: Array, /) -> Array:
    return unique_all(x).values

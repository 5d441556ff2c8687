"""Indexing by masks and by arrays of integers, by NumPy's rules. Each is a gather or a scatter of rows."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from . import _c, _ferry
from ._arrays import Array, Shape, check_holds, checked, live_rows
from ._types import BY_CODE, boolean, int64
from .xp._creation import asarray, zeros_like
from .xp._manipulation import broadcast_shapes, broadcast_to, moveaxis, permute_dims, reshape
from .xp._searching import flat_nonzero, where


@dataclass
class Selection:
    """The rows of a view that a key selects."""

    view: Array  # with the indexed axes first
    indexed: int  # how many those are
    rows: Array  # in row-major order of those axes
    place: int  # of the rows' axes in the result

    @property
    def row_shape(self) -> Shape:
        return self.view.shape[self.indexed :]

    @property
    def matrix_shape(self) -> Shape:
        return math.prod(self.view.shape[: self.indexed]), math.prod(self.row_shape)

    def as_matrix(self, value: Any) -> Array:
        """A value for the selected elements, with a row for each of `rows`."""
        given = asarray(value, dtype=self.view.dtype, device=self.view.device)
        before, after = self.row_shape[: self.place], self.row_shape[self.place :]
        own = range(self.place, self.place + self.rows.ndim)
        spread = broadcast_to(given, before + self.rows.shape + after)
        return reshape(
            moveaxis(spread, tuple(own), tuple(range(len(own)))), (self.rows.size, self.matrix_shape[1])
        )


def _entries(x: Array, key: Any) -> list[Any]:
    """The key's entries, with the host's sequences uploaded."""
    entries = list(key) if isinstance(key, tuple) else [key]
    for i, entry in enumerate(entries):
        if isinstance(entry, bool) or (hasattr(entry, "__len__") and not isinstance(entry, Array | str)):
            entry = entries[i] = asarray(
                entry, dtype=int64 if isinstance(entry, list) and not entry else None, device=x.device
            )
        is_basic = entry is None or entry is ... or isinstance(entry, slice) or hasattr(entry, "__index__")
        if entry.dtype.kind not in "biu" if isinstance(entry, Array) else not is_basic:
            raise IndexError(
                f"an index is an integer, a slice, None, ... or an array of integers or bools, not {entry!r}"
            )
    return entries


def _axes_taken(entry: Any) -> int:
    return (
        entry.ndim
        if isinstance(entry, Array) and entry.dtype is boolean
        else entry is not None and entry is not ...
    )


def _row_numbers(index: Array, lengths: Shape, live: Array | None, is_alone: bool) -> Array:
    """One entry's share of the row numbers. An index out of range gives a row that is out of range too.

    `live` is the length of the axis, if that is counted.
    """
    if index.dtype is boolean:
        if any(own not in (length, 0) for own, length in zip(index.shape, lengths, strict=True)):
            raise IndexError(f"a mask of the shape {index.shape} does not fit axes of {lengths}")
        return flat_nonzero(index)
    wide = asarray(index, dtype=int64)
    length = lengths[0] if live is None else live
    wrapped = where(wide < 0, wide + length, wide) if index.dtype.kind == "i" else wide
    return wrapped if is_alone else where((wrapped < 0) | (wrapped >= length), -1, wrapped)


def _select(x: Array, entries: list[Any]) -> Selection:
    spare = x.ndim - sum(map(_axes_taken, entries))
    if spare < 0:
        raise IndexError(f"too many indices for an array of {x.ndim} dimensions")
    basic: list[Any] = []
    indices: list[tuple[Array, range]] = []  # each with its axes in the view
    axis, places = (
        0,
        [],
    )  # of the arrays and the integers, which NumPy keeps in place only if they are neighbours
    for i, entry in enumerate(entries):
        if isinstance(entry, Array):
            count = _axes_taken(entry)
            indices.append((entry, range(axis, axis + count)))
            basic += [slice(None)] * count
        else:
            count = spare if entry is ... else int(entry is None or isinstance(entry, slice))
            basic.append(entry)
        if isinstance(entry, Array) or (entry is not ... and not count):
            places.append((i, axis))
        axis += count
    view, rows = x[tuple(basic)], None
    broadcast_shapes(*(index.shape for index, _ in indices if index.dtype is not boolean), error=IndexError)
    for index, axes in indices:
        lengths = view.shape[axes.start : axes.stop]
        part = _row_numbers(index, lengths, live_rows(view) if axes.start == 0 else None, len(indices) == 1)
        rows = part if rows is None else where((rows < 0) | (part < 0), -1, rows * math.prod(lengths) + part)
    first = [axis for _, axes in indices for axis in axes]
    order = first + [axis for axis in range(view.ndim) if axis not in first]
    are_neighbours = places[-1][0] - places[0][0] == len(places) - 1
    return Selection(
        permute_dims(view, tuple(order)), len(first), checked(rows), places[0][1] if are_neighbours else 0
    )


def take(x: Array, key: Any) -> Array:
    chosen = _select(x, _entries(x, key))
    out = x.device.empty((chosen.rows.size, chosen.matrix_shape[1]), x.dtype)
    rows = reshape(chosen.rows, (-1,))
    out = _ferry.counted_like(out, rows)
    _c.gather(out, reshape(chosen.view, chosen.matrix_shape), rows)
    own = range(chosen.rows.ndim)
    return moveaxis(
        reshape(out, chosen.rows.shape + chosen.row_shape),
        tuple(own),
        tuple(axis + chosen.place for axis in own),
    )


def _scatter(x: Array, entries: list[Any], value: Any, function: Callable[..., Any]) -> None:
    chosen = _select(x, entries)
    chosen.view[...] = chosen.view  # refuses a view that is only for reading
    in_place = _ferry.reshape(chosen.view, chosen.matrix_shape)
    matrix = reshape(chosen.view, chosen.matrix_shape) if in_place is None else in_place
    function(matrix, chosen.as_matrix(value), reshape(chosen.rows, (-1,)))
    if in_place is None:
        chosen.view[...] = reshape(matrix, chosen.view.shape)


def put(x: Array, key: Any, value: Any) -> None:
    entries = _entries(x, key)
    if any(isinstance(entry, Array) for entry in entries):
        _scatter(x, entries, value, _c.scatter)
    else:
        x[key][...] = asarray(value, dtype=x.dtype, device=x.device)


def add_at(x: Array, key: Any, value: Any) -> None:
    entries = _entries(x, key)
    given = value if type(value) in (bool, int, float, complex) else asarray(value, device=x.device)
    check_holds(x, BY_CODE[_ferry.promote(x._code, given)])
    if not any(isinstance(entry, Array) for entry in entries):
        view = x[key]
        view += given
    elif x.dtype is boolean:  # the sum of bools is their `or`
        hits = zeros_like(x, dtype=int64)
        _scatter(hits, entries, given, _c.scatter_add)
        x |= hits != 0
    else:
        _scatter(x, entries, given, _c.scatter_add)

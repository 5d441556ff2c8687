"""Operations for particles: sorting by cell, populations that change, sums by key, and random numbers.

Each is the C call of the same name, which <ferry/particles.h>, <ferry/indexing.h> and <ferry/random.h>
document. They work in place or into an array that exists, and none downloads anything.
"""

import ctypes
from collections.abc import Sequence
from typing import Any

from . import _c
from ._arrays import Array, adopt, checked
from ._calls import Handle, made_by, numbers, pointers


def _list(arrays: Sequence[Array]) -> Any:
    return pointers([checked(each) for each in arrays])


def _optional(array: Array | None) -> Array | None:
    return None if array is None else checked(array)


def _pairs(outputs: Sequence[Array], inputs: Sequence[Array]) -> tuple[Any, Any, int]:
    if len(outputs) != len(inputs):
        raise ValueError(f"there are {len(outputs)} outputs and {len(inputs)} inputs")
    return _list(outputs), _list(inputs), len(outputs)


def counted(array: Array, count: Array) -> Array:
    """A view of which only the first `count` rows are live, where `count` is one int64 on the device.

    Operators, element-wise functions, reductions, kernels and the functions here use only the live rows, and
    a result with the same rows is counted too. Functions that cannot follow a count raise an error. `shape`,
    `len` and downloads have all the rows.
    """
    return adopt(checked(array).device, made_by(_c.counted, array, checked(count)), array.dtype)


def sort_by_key(
    keys: Array, payloads: Sequence[Array] = (), *, order: Array | None = None, key_bits: int = 0
) -> None:
    """Sort keys and payloads in place, stably. It is faster if the keys are known to be below 2**key_bits."""
    _c.sort_by_key(checked(keys), _optional(order), _list(payloads), len(payloads), key_bits)


def cell_offsets(offsets: Array, sorted_keys: Array) -> None:
    """offsets[c] becomes the number of keys below c, so cell c has the rows offsets[c] to offsets[c + 1]."""
    _c.cell_offsets(checked(offsets), checked(sorted_keys))


def partition(offsets: Array, destinations: Array, payloads: Sequence[Array] = ()) -> None:
    """Sort the rows by their destination, and give each destination's first row in `offsets`."""
    _c.partition(checked(offsets), checked(destinations), _list(payloads), len(payloads))


def compact_by_mask(count: Array, outputs: Sequence[Array], inputs: Sequence[Array], mask: Array) -> None:
    """Pack the rows where `mask` is true into the outputs, which may be the inputs, and set `count`."""
    _c.compact_by_mask(checked(count), *_pairs(outputs, inputs), checked(mask))


def append(count: Array, outputs: Sequence[Array], inputs: Sequence[Array]) -> None:
    """Add the inputs' rows after the first `count` rows of the outputs, and raise `count`."""
    _c.append(checked(count), *_pairs(outputs, inputs))


def morton_keys(
    keys: Array, positions: Sequence[Array], lower: Sequence[float], upper: Sequence[float], levels: int
) -> None:
    """Number each point's cell along a Morton curve, in a box with 2**levels cells on each axis."""
    if not len(positions) == len(lower) == len(upper):
        raise ValueError("`positions`, `lower` and `upper` need one entry for each axis")
    _c.morton_keys(
        checked(keys),
        _list(positions),
        len(positions),
        numbers(ctypes.c_double, lower),
        numbers(ctypes.c_double, upper),
        levels,
    )


def gather(out: Array, source: Array, indices: Array) -> None:
    """out[i] = source[indices[i]]"""
    _c.gather(checked(out), checked(source), checked(indices))


def scatter_add(out: Array, values: Array, indices: Array) -> None:
    """out[indices[i]] += values[i], also for indices that repeat."""
    _c.scatter_add(checked(out), checked(values), checked(indices))


def segment_sum(out: Array, values: Array, keys: Array) -> None:
    """out[k] becomes the sum of the values whose key is k."""
    _c.segment_sum(checked(out), checked(values), checked(keys))


class SegmentPlan(Handle):
    """Keys that are sorted once for many sums, which then repeat bit for bit."""

    def __init__(self, keys: Array, segments: int) -> None:
        super().__init__(
            checked(keys).device, made_by(_c.segment_plan_create, keys, segments), _c.segment_plan_free
        )

    def update(self, keys: Array) -> None:
        _c.segment_plan_update(self, checked(keys))

    def sum(self, out: Array, values: Array) -> None:
        _c.segment_sum_planned(checked(out), checked(values), self)


def fill_uniform(out: Array, seed: int, sequence: int = 0, step: Array | None = None) -> None:
    """Fill with random numbers in [0, 1). `step`, one int64 on the device, is added to `sequence`."""
    _c.random(checked(out), _c.UNIFORM, seed, sequence, _optional(step))


def fill_normal(out: Array, seed: int, sequence: int = 0, step: Array | None = None) -> None:
    """The same as fill_uniform, with the standard normal distribution."""
    _c.random(checked(out), _c.NORMAL, seed, sequence, _optional(step))

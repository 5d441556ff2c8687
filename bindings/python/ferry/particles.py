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

    In-place operators, the functions here and kernels follow the count. A new result has all the rows, of
    which only the live ones are set.
    """
    return adopt(checked(array).device, made_by(_c.counted, array, checked(count)), array.dtype)


def sort_by_key(
    keys: Array, payloads: Sequence[Array] = (), *, order: Array | None = None, key_bits: int = 0
) -> None:
    _c.sort_by_key(checked(keys), _optional(order), _list(payloads), len(payloads), key_bits)


def cell_offsets(offsets: Array, sorted_keys: Array) -> None:
    _c.cell_offsets(checked(offsets), checked(sorted_keys))


def partition(offsets: Array, destinations: Array, payloads: Sequence[Array] = ()) -> None:
    _c.partition(checked(offsets), checked(destinations), _list(payloads), len(payloads))


def compact_by_mask(count: Array, outputs: Sequence[Array], inputs: Sequence[Array], mask: Array) -> None:
    _c.compact_by_mask(checked(count), *_pairs(outputs, inputs), checked(mask))


def append(count: Array, outputs: Sequence[Array], inputs: Sequence[Array]) -> None:
    _c.append(checked(count), *_pairs(outputs, inputs))


def morton_keys(
    keys: Array, positions: Sequence[Array], lower: Sequence[float], upper: Sequence[float], levels: int
) -> None:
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
    _c.gather(checked(out), checked(source), checked(indices))


def scatter_add(out: Array, values: Array, indices: Array) -> None:
    _c.scatter_add(checked(out), checked(values), checked(indices))


def segment_sum(out: Array, values: Array, keys: Array) -> None:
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
    """ferry_random with FERRY_UNIFORM."""
    _c.random(checked(out), _c.UNIFORM, seed, sequence, _optional(step))


def fill_normal(out: Array, seed: int, sequence: int = 0, step: Array | None = None) -> None:
    """ferry_random with FERRY_NORMAL."""
    _c.random(checked(out), _c.NORMAL, seed, sequence, _optional(step))

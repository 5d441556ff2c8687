"""Products of matrices and vectors. Floats go to the BLAS, and everything else to sums along an axis."""

import itertools
import math
from collections.abc import Sequence

from .. import _c
from .._arrays import Array, checked
from .._types import boolean, int64
from ._creation import astype, empty
from ._elementwise import conj
from ._inspection import result_type
from ._manipulation import (
    axes_of,
    broadcast_arrays,
    broadcast_shapes,
    broadcast_to,
    matrix_transpose,
    moveaxis,
    reshape,
)

__all__ = ["matmul", "tensordot", "vecdot"]

_LEAST_FOR_BLAS = 32**3  # multiplications for each matrix of a stack; smaller ones are faster in one launch


def _multiply(out: Array, a: Array, b: Array) -> None:
    """For stacks of real matrices of one type."""
    batch = out.shape[:-2]
    if a.dtype.kind == "f" and (not batch or math.prod(a.shape[-2:]) * b.shape[-1] >= _LEAST_FOR_BLAS):
        a, b = broadcast_to(a, batch + a.shape[-2:]), broadcast_to(b, batch + b.shape[-2:])
        for index in itertools.product(*map(range, batch)):
            _c.gemm(out[index], 1, a[index], b[index], 0)
    else:
        rows, columns = broadcast_arrays(a[..., :, None, :], matrix_transpose(b)[..., None, :, :])
        _c.dot_along(out, rows, columns, out.ndim)


def matmul(x1: Array, x2: Array, /) -> Array:
    if checked(x1).ndim == 0 or checked(x2).ndim == 0 or x1.shape[-1] != x2.shape[-2 if x2.ndim > 1 else 0]:
        raise ValueError(f"matrices of the shapes {x1.shape} and {x2.shape} have no product")
    dtype = result_type(x1, x2)
    if dtype is boolean:
        return matmul(astype(x1, int64), x2) != 0
    a, b = (
        astype(x1 if x1.ndim > 1 else x1[None], dtype, copy=False),
        astype(x2 if x2.ndim > 1 else x2[:, None], dtype, copy=False),
    )
    out = empty(
        (*broadcast_shapes(a.shape[:-2], b.shape[:-2]), a.shape[-2], b.shape[-1]),
        dtype=dtype,
        device=a.device,
    )
    if dtype.kind == "c":
        out.real[...] = matmul(a.real, b.real) - matmul(a.imag, b.imag)
        out.imag[...] = matmul(a.real, b.imag) + matmul(a.imag, b.real)
    else:
        _multiply(out, a, b)
    return out[..., slice(None) if x1.ndim > 1 else 0, slice(None) if x2.ndim > 1 else 0]


def tensordot(x1: Array, x2: Array, /, *, axes: int | tuple[Sequence[int], Sequence[int]] = 2) -> Array:
    given = (range(x1.ndim - axes, x1.ndim), range(axes)) if isinstance(axes, int) else axes
    first, second = axes_of(given[0], x1.ndim), axes_of(given[1], x2.ndim)
    count = len(first)
    a, b = moveaxis(x1, first, range(x1.ndim - count, x1.ndim)), moveaxis(x2, second, range(count))
    rows, inner, columns = a.shape[: a.ndim - count], b.shape[:count], b.shape[count:]
    if a.shape[a.ndim - count :] != inner:
        raise ValueError(f"the axes {axes} of the shapes {x1.shape} and {x2.shape} differ in length")
    return reshape(
        matmul(
            reshape(a, (math.prod(rows), math.prod(inner))),
            reshape(b, (math.prod(inner), math.prod(columns))),
        ),
        rows + columns,
    )


def vecdot(x1: Array, x2: Array, /, *, axis: int = -1) -> Array:
    dtype = result_type(checked(x1), checked(x2))
    if dtype is boolean:
        return vecdot(astype(x1, int64), x2, axis=axis) != 0
    a, b = (astype(moveaxis(x, axis, -1), dtype, copy=False) for x in (x1, x2))
    if a.shape[-1] != b.shape[-1]:
        raise ValueError(f"axis {axis} of the shapes {x1.shape} and {x2.shape} differs in length")
    a, b = broadcast_arrays(conj(a) if dtype.kind == "c" else a, b)
    out = empty(a.shape[:-1], dtype=dtype, device=a.device)
    _c.dot_along(out, a, b, out.ndim)
    return out

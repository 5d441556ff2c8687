"""Products of many factors, in a pass for each halving of their number.

A pass multiplies factors that are not neighbours, or that do not start at the first, so it could overflow
where the product itself does not: half of [10, 0.1, 10, 0.1, ...] are tens. Floats are therefore kept as a
mantissa near 1 and a power of two, whose exponents are added. Integers wrap alike in any order.
"""

from .._arrays import Array
from .._types import complex128, float64
from ._creation import astype
from ._elementwise import abs, clip, floor, log2, round

_PASSES_IN_RANGE = 10  # 2**10 mantissas, each within a factor of sqrt(2) of 1, stay within 2**512 of it
_BEYOND_RANGE = 1700  # an exponent that takes any such product to 0 or to infinity


def _power_of_two(exponents: Array) -> Array:
    """A GPU's pow may be off in its last bits. Veltkamp's splitting rounds those away."""
    near = 2.0**exponents
    spread = near * (2.0**27 + 1)
    return spread - (spread - near)


def _scale(values: Array, exponents: Array) -> None:
    """values *= 2**exponents, in two steps, since that power may itself be out of range."""
    half = floor(exponents / 2)
    for power in (_power_of_two(half), _power_of_two(exponents - half)):
        for part in (values.real, values.imag) if values.dtype.kind == "c" else (values,):
            part *= power


def _normalize(values: Array) -> Array:
    """Leave the mantissas in `values`, and give the exponents."""
    exponents = clip(round(log2(abs(values))), -1075, 1024)
    _scale(values, -exponents)
    return exponents


def _in_double(factors: Array) -> Array:
    return astype(factors, complex128 if factors.dtype.kind == "c" else float64, copy=False)


def _fold(factors: Array) -> Array:
    """Multiply the second half of the rows into the first, and give that."""
    half, kept = len(factors) // 2, (len(factors) + 1) // 2
    factors[:half] *= factors[kept:]
    return factors[:kept]


def product_of_rows(factors: Array) -> Array:
    """Of a matrix with at least one row, which it overwrites."""
    if factors.dtype.kind not in "fc" or len(factors) <= 2:
        while len(factors) > 1:
            factors = _fold(factors)
        return factors[0]
    mantissas, exponents = _in_double(factors), []
    while len(mantissas) > 1:
        exponents.append(_normalize(mantissas).sum(axis=0))
        for _ in range(min(_PASSES_IN_RANGE, (len(mantissas) - 1).bit_length())):
            mantissas = _fold(mantissas)
    _scale(mantissas, clip(sum(exponents[1:], exponents[0]), -_BEYOND_RANGE, _BEYOND_RANGE))
    return mantissas[0]


def scan_distances(length: int) -> list[int]:
    """A scan combines each row with the one this far before it. Each pass doubles the terms in a row."""
    return [2**power for power in range(max(length - 1, 0).bit_length())]


def multiply_running(rows: Array) -> None:
    """Replace each row by the product of the rows up to it."""
    distances = scan_distances(len(rows))
    if rows.dtype.kind not in "fc" or len(rows) <= 2:
        for distance in distances:
            rows[distance:] *= rows[:-distance]
        return
    mantissas = _in_double(rows)
    exponents = _normalize(mantissas)
    for passes, distance in enumerate(distances, 1):
        mantissas[distance:] *= mantissas[:-distance]
        exponents[distance:] += exponents[:-distance]
        if passes % _PASSES_IN_RANGE == 0:
            exponents += _normalize(mantissas)
    _scale(mantissas, clip(exponents, -_BEYOND_RANGE, _BEYOND_RANGE))
    rows[...] = mantissas

"""Property tests: for mixed types and odd arguments, ferry.xp gives NumPy's values or raises.

A case is Python source. Each placeholder in capitals, such as A or AXIS, is drawn at random, and a digit
after it makes another draw. FERRY_TEST_SEED chooses other draws, and FERRY_TEST_DRAWS how many.
"""

# ruff: noqa: SIM905, F811

import contextlib
import math
import operator
import os
import random
import re
import warnings

import ferry
import numpy as np
import pytest
from ferry import xp
from test_arrays import TYPES, device  # noqa: F401

SEED, DRAWS = int(os.environ.get("FERRY_TEST_SEED", 0)), int(os.environ.get("FERRY_TEST_DRAWS", 60))
INTEGERS = [0, 1, -1, 2, 3, -7, 40, 255, 256, 2**31 - 1, -(2**31), 2**32 - 1, 2**53, 2**53 + 1]
INTEGERS += [2**63 - 1, -(2**63), 2**63, 2**64 - 1]
FLOATS = [0.0, -0.0, 1.0, -1.0, 0.5, -2.5, 3.0, 0.1, 1e-60, 1e30, 2.0**53, 1e200, np.inf, -np.inf, np.nan]


class Draw:
    """A method for each placeholder. An array is one of NumPy's, of which Ferry gets a copy."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.pick = self.random.choice
        self.shape = self.SHAPE()

    def values(self, dtype, shape, extreme=False):
        kind, count = np.dtype(dtype).kind, int(np.prod(shape))
        if kind in "iu":
            pool = [
                n
                for n in (INTEGERS if extreme else range(-3, 6))
                if np.iinfo(dtype).min <= n <= np.iinfo(dtype).max
            ]
        elif kind == "c":
            pool = [complex(a, b) for a in (0, 0.5, -2, 3) for b in (0, -0.25, 1.5)]
        else:
            pool = [False, True] if kind == "b" else FLOATS if extreme else [0, 0.5, 1, -1, -2.5, 3, 4.25]
        return np.array(self.random.choices(pool, k=count), dtype).reshape(shape)

    def SHAPE(self):
        return tuple(
            self.pick([0, 1, 1, 2, 2, 3, 3, 3, 4, 5]) for _ in range(self.pick([0, 1, 1, 1, 2, 2, 3]))
        )

    def related_shape(self):
        """Mostly one that broadcasts with the case's own."""
        ending = self.shape[self.pick([0, 0, 0, 1, 2]) :]
        return self.pick([self.shape, self.shape, tuple(self.pick([n, n, 1]) for n in ending), self.SHAPE()])

    def TYPE(self):
        return self.pick(TYPES)

    def DTYPE(self):
        return self.pick([None, self.TYPE(), self.TYPE(), self.pick([bool, int, float, np.float32, "f8"])])

    def A(self):
        """Of the case's shape, with values on which arithmetic is exact."""
        return self.values(self.TYPE(), self.shape)

    def B(self):
        return self.values(self.TYPE(), self.related_shape())

    def X(self):
        """With extreme values."""
        return self.values(self.TYPE(), self.shape, extreme=True)

    def Y(self):
        return self.values(self.TYPE(), self.related_shape(), extreme=True)

    def F(self):
        """With NaN and infinities, but nothing that rounds."""
        dtype = self.pick(["float32", "float64"])
        special = self.values(dtype, self.shape, extreme=True)
        return np.where(np.isfinite(special), self.values(dtype, self.shape), special)

    def G(self):
        """With at least one axis and one element."""
        return self.values(self.TYPE(), tuple(max(n, 1) for n in self.shape or (4,)))

    def V(self):
        return self.values(self.TYPE(), (self.pick([0, 1, 4, 9]),), extreme=True)

    def M(self):
        return self.values(self.TYPE(), self.pick([(3,), (3, 3), (3, 3), (3, 1), (2, 3, 3), (3, 0), (0, 3)]))

    def SCALAR(self):
        dtype = self.pick([*TYPES, "int8", "int16", "uint16", "float16"])
        of_numpy = self.values(dtype, (), extreme=True)[()]
        return self.pick([of_numpy, of_numpy, self.pick([*INTEGERS, 2**64]), self.pick(FLOATS), True, 1 - 2j])

    def REAL(self):
        array = self.values(self.pick(["int32", "int64", "float32", "float64"]), ())
        return self.pick([array, array[()], array.item()])

    def SMALL(self):
        array = self.values(self.TYPE(), ())
        return self.pick([array, array[()], array.item(), array.item(), self.pick([0.25, -1.5, 7])])

    def OTHER(self):
        odd = self.pick([self.B().tolist(), Host(self.B()), None, "a", (0, 1)])
        return self.pick([self.Y(), self.Y(), self.Y(), self.SCALAR(), self.SCALAR(), self.SCALAR(), odd])

    def VALUE(self):
        return self.pick([self.B(), self.SMALL(), self.SMALL(), self.B().tolist(), Host(self.B())])

    def disguised(self, n):
        return self.pick([n, n, n, n, np.int64(n), np.asarray(n), np.int32(n)])

    def N(self):
        return self.disguised(self.pick([-2, -1, 0, 1, 1, 2, 2, 3, 7]))

    def AXIS(self):
        ndim = len(self.shape)
        return self.disguised(self.pick([*range(-ndim, ndim), *range(-ndim, ndim + 1)]))

    def AXES(self):
        return self.pick([None, self.AXIS(), self.AXIS(), (), (self.AXIS(),), (self.AXIS(), self.AXIS())])

    def NS(self):
        return self.pick([self.N(), (), (self.N(),), (self.N(), self.N()), [self.N(), -1]])

    def FLAG(self):
        return self.pick([False, True])

    def INDICES(self):
        dtype = self.pick(["int64", "int64", "int32", "uint8", "uint64", "bool", self.TYPE()])
        array = np.minimum(self.values(dtype, self.related_shape()), np.ones((), dtype))
        return self.pick([np.asarray(array)] * 3 + [array.tolist()])

    def SLICE(self):
        return slice(*(self.pick([None, None, self.pick([-2, -1, 1, 2, np.asarray(1)])]) for _ in range(3)))

    def ONCE(self):
        """A key that selects no element twice. Which of two values stays is not defined on a GPU."""
        while True:
            key = self.KEY()
            try:
                places = np.arange(np.prod(self.shape, dtype=int)).reshape(self.shape)[
                    given_to(np, key, False)
                ]
            except (IndexError, TypeError, ValueError):
                return key
            if np.unique(places).size == places.size:
                return key

    def KEY(self):
        mask = self.values("bool", self.shape[: self.pick([1, 1, 2])])
        odd = [None, ..., True, False, [], mask.tolist(), Host(mask), range(2)]
        entries = [
            self.pick([self.N(), self.SLICE(), self.SLICE(), self.INDICES(), mask, self.pick(odd)])
            for _ in range(3)
        ]
        return self.pick([entries[0], tuple(entries[: self.pick([0, 1, 2, 2, 3])])])


class Host:
    """A NumPy array that Ferry gets as it is."""

    def __init__(self, array):
        self.array = array

    def __repr__(self):
        return f"Host({self.array!r})"


def given_to(library, value, transposes):
    if isinstance(value, Host):
        return value.array.copy()
    if isinstance(value, np.ndarray):
        return (
            library.asarray(value.T.copy()).T
            if transposes and library is xp
            else library.asarray(value.copy())
        )
    if isinstance(value, slice):
        return slice(*given_to(library, (value.start, value.stop, value.step), transposes))
    if isinstance(value, tuple | list):
        return type(value)(given_to(library, each, transposes) for each in value)
    return value


def downloaded(value):
    if isinstance(value, tuple | list):
        return [part for each in value for part in downloaded(each)]
    return [np.asarray(value.to_host() if isinstance(value, ferry.Array) else value)]


def run(library, case, drawn, transposes):
    """The value of the case's last part, or None after an exception."""
    names = {name: given_to(library, value, transposes) for name, value in drawn.items()} | {"xp": library}
    statements, _, result = case.rpartition("; ")
    try:
        exec(statements, names)
        return downloaded(eval(result, names))
    except Exception:
        return None
    finally:
        if library is xp:
            with contextlib.suppress(ferry.FerryError):  # an index out of range is reported late
                ferry._arrays.shared_context(None).sync()


def agree(found, expected, is_exact):
    if found.shape != expected.shape or (expected.dtype.name in TYPES and found.dtype != expected.dtype):
        return False
    if is_exact or expected.dtype.kind not in "fc":
        return np.array_equal(found, expected, equal_nan=expected.dtype.kind in "fc")
    digits = min(2000 * np.finfo(expected.dtype).resolution, 0.01)
    close = np.isclose(found, expected, rtol=digits, atol=digits, equal_nan=True)
    if expected.dtype == "float16":  # NumPy's type for the functions of bytes, where Ferry's is float64
        close |= ~np.isfinite(expected)
    if expected.dtype.kind == "c":  # its infinities have many forms
        close |= ~np.isfinite(found) & ~np.isfinite(expected)
    return bool(np.all(close))


def check(case, is_exact=False):
    compared = 0
    for number in range(DRAWS):
        draw = Draw(f"{SEED} {number} {case}")
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            names = sorted(set(re.findall(r"(?<![.\w])[A-Z]+\d?\b", case)))
            drawn = {name: getattr(draw, name.rstrip("0123456789"))() for name in names}
            found = run(xp, case, drawn, number % 2)
            expected = None if found is None else run(np, case, drawn, number % 2)
            if expected is None:
                continue
            compared += 1
            assert len(found) == len(expected) and all(
                agree(*pair, is_exact) for pair in zip(found, expected, strict=True)
            ), f"{case} with {drawn} gives {found}, not {expected}"
    assert compared > 0, "every draw raised"


EXACT = [
    *(
        form.replace("?", sign)
        for sign in ["+", "-", "&", "|", "^", "<<", ">>", "==", "!=", "<", "<=", ">", ">="]
        for form in ("X ? OTHER", "OTHER ? X")
    ),
    *(f"X {sign}= OTHER; X" for sign in ["+", "-", "&", "|", "^", "<<", ">>"]),
    *(f"xp.{name}(X, OTHER)" for name in ["minimum", "maximum", "copysign", "nextafter", "add", "subtract"]),
    *(f"xp.logical_{name}(X, OTHER)" for name in ["and", "or", "xor"]),
    *(f"xp.bitwise_{name}(OTHER, X)" for name in ["and", "or", "xor", "left_shift", "right_shift"]),
    *(f"xp.{name}(OTHER, X)" for name in "equal not_equal less less_equal greater greater_equal".split()),
    *(
        f"xp.{name}(X)"
        for name in """bitwise_invert ceil conj floor imag isfinite isinf isnan logical_not negative
        positive real round signbit square trunc nonzero matrix_transpose
        zeros_like ones_like unique_counts""".split()
    ),
    *(
        f"xp.{name}(X, axis=AXES, keepdims=FLAG)"
        for name in "min max argmin argmax any all count_nonzero".split()
    ),
    *(f"xp.{name}(X, axis=AXES)" for name in "flip squeeze expand_dims unstack".split()),
    *(f"xp.{name}(X, axis=AXIS, stable=True)" for name in ["sort", "argsort"]),
    *(f"xp.{name}(X, k=N)" for name in ["tril", "triu"]),
    *"""xp.clip(X, OTHER, OTHER2)
    xp.clip(A, SMALL, SMALL2)
    xp.clip(X, max=SCALAR)
    xp.where(X, OTHER, OTHER2)
    xp.where(X, SCALAR, SCALAR2)
    OTHER in X
    (bool(X), complex(X), X.tolist() == X.tolist())
    (int(A), float(A))
    xp.astype(abs(A.real), TYPE)
    xp.asarray(X, dtype=bool)
    xp.asarray(VALUE)
    xp.asarray([SMALL, SMALL2])
    xp.asarray(SCALAR)
    xp.full(NS, VALUE)
    xp.full_like(X, SCALAR, dtype="complex128")
    (xp.zeros(NS, dtype=DTYPE), xp.ones(NS, dtype=DTYPE), xp.empty(NS).shape, xp.empty_like(X).shape)
    xp.eye(N, N2, k=N3, dtype=DTYPE)
    xp.meshgrid(A, B, indexing="ij" if FLAG else "xy")
    DTYPE is None or (X.dtype == DTYPE, X.dtype != DTYPE)
    str(xp.result_type(X, SCALAR, TYPE))
    xp.can_cast(TYPE, TYPE2)
    [xp.isdtype(X.dtype, kind) for kind in ("bool", "integral", "real floating", "numeric")]
    (float(xp.finfo(TYPE).eps), float(xp.finfo(TYPE).max))
    (xp.iinfo(TYPE).min, xp.iinfo(TYPE).max)
    X[KEY]
    A[KEY] = abs(SMALL.real); A
    A[ONCE] = abs(B.real); A
    A[KEY] += SMALL; A
    X[SLICE] = X[SLICE2]; X
    X[SLICE] += X[SLICE2]; X
    X[...] = X.T; X
    X[xp.flip(xp.arange(len(X)))] = X; X
    X[X > 0] = X[:1]; X
    xp.add.at(A, KEY, VALUE); A
    xp.add.at(A, [0, 0, -1], A[0].copy()); (A, A == 1)
    xp.add.at(A, [0, 0, -1], SMALL); (A, A == 1)
    A.real = abs(SMALL.real); A
    A.imag += SMALL; A
    y = X[KEY]; y = y if y.ndim else y.copy(); y += y; X
    y = xp.take(X, N, axis=AXIS); y = y if y.ndim else y.copy(); y += y; X
    xp.take(X, INDICES, axis=AXES)
    xp.take_along_axis(X, INDICES, axis=AXIS)
    xp.repeat(X, N, axis=AXES)
    xp.repeat(X, INDICES, axis=AXES)
    xp.tile(X, NS)
    xp.roll(X, NS, axis=AXES)
    xp.reshape(X, NS)
    xp.broadcast_to(Y, X.shape)
    xp.broadcast_arrays(X, Y)
    xp.moveaxis(X, AXES, AXES2)
    xp.permute_dims(X, AXES)
    xp.concat([X, Y], axis=AXES)
    xp.stack([X, Y], axis=AXIS)
    xp.diff(X, axis=AXIS, n=N)
    xp.diff(A, axis=AXIS, n=N, prepend=A2, append=B)
    xp.searchsorted(xp.sort(V), A, side="left" if FLAG else "right")
    xp.searchsorted(F, OTHER, sorter=xp.argsort(F), side="left" if FLAG else "right")
    u = xp.unique_all(X); (u.values, u.counts, u.values[u.inverse_indices], xp.reshape(X, -1)[u.indices])
    (xp.sort(xp.unique_values(X)), xp.unique_inverse(A))
    (xp.fft.fftshift(X, axes=AXES), xp.fft.ifftshift(X, axes=AXES))""".split("\n    "),
]
ROUNDED = [
    *(form.replace("?", sign) for sign in "*/%" for form in ("X ? OTHER", "OTHER ? X", "X ?= OTHER; X")),
    *(form.replace("?", sign) for sign in ("//", "**") for form in ("G ? G2", "SMALL ? A", "A ?= SMALL; A")),
    *("A // VALUE", "A ** int(N)", "F ** (int(N) + 0.25)"),
    *(f"xp.{name}(X, OTHER)" for name in "atan2 hypot logaddexp multiply divide remainder".split()),
    *(f"xp.{name}(A, VALUE)" for name in ["pow", "floor_divide"]),
    *(
        f"xp.{name}(X)"
        for name in """abs acos acosh asin asinh atan atanh cos cosh exp expm1 log log10 log1p log2
        reciprocal sign sin sinh sqrt tan tanh""".split()
    ),
    *(f"xp.{name}(abs(A.real), axis=AXES, dtype=DTYPE, keepdims=FLAG)" for name in ["sum", "prod"]),
    *(f"xp.{name}({x}, axis=AXES, keepdims=FLAG)" for name in "sum prod mean var std".split() for x in "AF"),
    *(
        f"y = xp.cumulative_{name}({arguments}, axis=AXIS, include_initial=FLAG); (y, y == 1)"
        for name in ["sum", "prod"]
        for arguments in ("A", "F", "abs(A.real), dtype=DTYPE")
    ),
    *(
        f"xp.fft.{name}(G, n=N if FLAG else None, axis=AXIS)"
        for name in "fft ifft rfft irfft hfft ihfft".split()
    ),
    *(
        f"xp.fft.{name}(G, s=(N,) if FLAG else None, axes=(AXIS,) if FLAG2 else None, norm='ortho')"
        for name in "fftn ifftn rfftn irfftn".split()
    ),
    *"""xp.var(xp.stack([A, A2, A3]), axis=0, correction=abs(SMALL.real) % 2)
    xp.sum(A, dtype=bool) == 1
    xp.arange(REAL, REAL2)
    xp.arange(REAL, REAL2, REAL3, dtype=DTYPE)
    xp.linspace(SMALL, SMALL2, N, endpoint=FLAG)
    xp.linspace(N, N2, N3, endpoint=FLAG, dtype="int32")
    xp.linspace(B, 1, N)
    (xp.fft.fftfreq(N, d=0.5), xp.fft.rfftfreq(N, d=0.5))
    M @ M2
    M @= M2; M
    y = xp.vecdot(M, M2, axis=N); (y, y == 1)
    xp.tensordot(M, M2, axes=N)
    xp.tensordot(A, B, axes=(AXIS, AXIS2))""".split("\n    "),
]


@pytest.mark.parametrize("case", EXACT)
def test_exact_results(device, case):
    check(case, is_exact=True)


@pytest.mark.parametrize("case", ROUNDED)
def test_rounded_results(device, case):
    check(case)


@pytest.mark.parametrize("dtype", ["float32", "float64", "complex128"])
def test_a_product_stays_in_range_wherever_numpys_does(device, dtype):
    generator, limit = np.random.default_rng(SEED), np.finfo(dtype).maxexp // 2 - 4
    for length in (1, 2, 3, 7, 1024, 2500):
        exponents = np.diff(generator.integers(-limit, limit, (length, 2)), axis=0, prepend=0)
        factors = (2.0**exponents * generator.choice([1, -1, 1.001, 0.999], (length, 2))).astype(dtype)
        x, digits = xp.asarray(factors), 10 * length * np.finfo(dtype).eps
        np.testing.assert_allclose(xp.prod(x, axis=0).to_host(), factors.prod(0), rtol=digits)
        np.testing.assert_allclose(xp.cumulative_prod(x, axis=0).to_host(), factors.cumprod(0), rtol=digits)
    assert float(xp.prod(xp.tile(xp.asarray([10, 0.1]), (512,)))) == pytest.approx(1)
    assert float(xp.prod(xp.arange(1.0, 19.0))) == math.factorial(18)
    extremes = [[1e308, 5e-324, 1], [1e300, 1e300, -2], [1e-300, 1e-300, 1]]
    assert xp.prod(xp.asarray(extremes), axis=1).tolist() == [math.prod(each) for each in extremes]


def test_integers_of_any_two_types_compare_by_value(device):
    signed, unsigned = [n for n in INTEGERS if n < 2**63], [n for n in INTEGERS if n >= 0]
    a, b = xp.asarray(signed)[:, None], xp.asarray(unsigned, dtype=xp.uint64)
    for compare in (operator.lt, operator.le, operator.eq, operator.ne, operator.gt, operator.ge):
        assert compare(a, b).tolist() == [[compare(i, u) for u in unsigned] for i in signed]
        assert compare(b, a).tolist() == [[compare(u, i) for u in unsigned] for i in signed]
        for number in (2**63, 2**64, -(2**63) - 1, np.uint64(2**53), np.int64(2**53)):
            assert compare(a[:, 0], number).tolist() == [compare(i, int(number)) for i in signed]
            assert compare(b, number).tolist() == [compare(u, int(number)) for u in unsigned]


@pytest.mark.parametrize(
    ("error", "code"),
    [
        (AttributeError, "x.flat = 0"),
        (AttributeError, "x.shape = (1, 3)"),
        (ValueError, "x.imag[0] = 1"),
        (ValueError, "xp.broadcast_to(x, (2, 3))[0][1:] += 1"),
        (ValueError, "xp.broadcast_to(x * 1j, (2, 3))[0].real[[1]] = 1"),
        (ValueError, "xp.arange(3) ** -1"),
        (ValueError, "xp.repeat(x, xp.asarray([2, -1, 1]))"),
        (ValueError, "xp.max(x[:0] > 0)"),
        (ValueError, "xp.diff(x, n=-1)"),
        (ValueError, "x @= x"),
        (TypeError, "x == [0, 1, 2]"),
        (TypeError, "np.arange(3.0) != x"),
        (TypeError, "xp.argmax(xp.eye(2), axis=(0, 1))"),
        (TypeError, "xp.add.at(xp.arange(3), [0], 0.5)"),
        (TypeError, "y = xp.eye(2, dtype=int); y @= xp.eye(2) / 2"),
        (OverflowError, "xp.arange(2**63 - 1, 2**63 + 1)"),
    ],
)
def test_what_has_no_right_value_raises(device, error, code):
    with pytest.raises(error):
        exec(code, {"x": xp.arange(3.0), "xp": xp, "np": np})

"""Tests ferry.xp against NumPy, and that its hidden downloads are in the ledger.

The standard's own suite, data-apis/array-api-tests, checks every function: see docs/arrays/python.md.
"""

import inspect
import operator
import threading

import ferry
import numpy as np
import particle_code
import pytest
from ferry import xp

pytest_plugins = ["pytester"]


@pytest.fixture(params=["host", "sim", "cuda"])
def device(request, monkeypatch):
    try:
        context = ferry.Context(request.param)
    except ferry.UnavailableError:
        pytest.skip("there is no GPU")
    monkeypatch.setitem(ferry._arrays._shared_contexts, None, context)
    return context


def same(found, expected):
    expected = np.asarray(expected)
    assert (found.shape, found.dtype) == (expected.shape, expected.dtype.name)
    if expected.dtype.kind in "fc":
        digits = 100 * np.finfo(expected.dtype).eps
        np.testing.assert_allclose(found.to_host(), expected, rtol=digits, atol=digits)
    else:
        np.testing.assert_array_equal(found.to_host(), expected)


def test_a_particle_code_gives_numpys_result_and_its_steady_step_neither_copies_nor_allocates(device):
    ours, theirs = particle_code.start(xp), particle_code.start(np)
    for step in range(30):
        before = device.allocations
        with ferry.count_transfers() as counter:
            energy = particle_code.step(xp, *ours)
        assert counter.count() == 0
        assert step < 3 or device.allocations == before
        assert float(energy) == pytest.approx(particle_code.step(np, *theirs), rel=1e-9)


def test_a_planted_float_fails_the_budget_at_its_line(pytester, monkeypatch):
    monkeypatch.setenv("FERRY_BACKEND", "sim")
    source = inspect.getsource(particle_code)
    pytester.makepyfile(
        particle_code=source,
        test_it="""
        import particle_code, pytest
        from ferry import xp

        @pytest.mark.parametrize("planted", [False, True])
        def test_step(transfer_budget, planted):
            x, v = particle_code.start(xp)
            with transfer_budget():
                for _ in range(7):
                    particle_code.step(xp, x, v, planted)
        """,
    )
    result = pytester.runpytest_subprocess()
    result.assert_outcomes(passed=1, failed=1)
    line = source[: source.index("# the mistake")].count("\n") + 1
    result.stdout.fnmatch_lines(["*downloads: 7, of 0 allowed*", f"*particle_code.py:{line}*"])


# Each with the downloads that CuPy 14 makes for it.
DOWNLOADS = {
    "float(x[0])": 1,
    "int(x[1])": 1,
    "bool(x[0] > 0)": 1,
    "x[0].item()": 1,
    "str(x)": 1,
    "f'{x[0]:.2f}'": 1,
    "x.tolist()": 1,
    "x[x > 2]": 1,
    "xp.nonzero(x)": 1,
    "x.__setitem__(x > 2, x[:5])": 1,
    "x.__setitem__(x > 2, 0.0)": 1,
    "xp.where(x > 2, x, 0.0)": 0,
    "x[xp.argsort(x)]": 0,
    "xp.sum(x) / xp.max(x) + 1j": 0,
    "xp.std(x)": 0,
}


@pytest.mark.parametrize("code", DOWNLOADS)
def test_every_hidden_download_is_an_entry_at_its_line(sim, code):
    x = xp.arange(8.0, device=sim)
    with ferry.count_transfers() as counter:
        eval(compile("\n\n" + code, "user.py", "eval"), {"x": x, "xp": xp})
    assert counter.count() == counter.count(ferry.Kind.TO_HOST) == DOWNLOADS[code]
    assert counter.report().count("user.py:3") == DOWNLOADS[code]


def test_numpy_gets_a_type_error_and_its_scalars_work(sim):
    x = xp.ones(3, dtype=xp.float32, device=sim)
    for misuse in (
        np.asarray,
        np.sin,
        np.sum,
        lambda x: np.array([x, x]),
        lambda x: np.ones(3) + x,
        lambda x: x * np.ones(3),
    ):
        with pytest.raises(TypeError):
            misuse(x)
    same(np.float32(2) * x + np.int64(1), np.full(3, 3, np.float64))
    same(x * np.complex64(1j), np.full(3, 1j, np.complex64))
    same((x > 0) & np.True_, np.full(3, True))


def test_a_dtype_is_still_its_name_and_an_array_still_hashes(sim):
    x = sim.zeros(2, "int32")
    assert x.dtype == "int32" and {"int32": 1}[x.dtype] and np.dtype(x.dtype) == np.int32
    assert x in {x} and repr(x) == "<ferry.Array int32[2] on sim>"
    assert x.__array_namespace__() is xp


TYPES = [
    "bool",
    "uint8",
    "int32",
    "uint32",
    "int64",
    "uint64",
    "float32",
    "float64",
    "complex64",
    "complex128",
]


@pytest.mark.parametrize("function", [operator.add, operator.mul, operator.truediv, operator.eq])
def test_types_promote_as_in_numpy(device, function):
    for first in TYPES:
        a = np.array([1, 5, 9]).astype(first)
        for other in [np.array([[3], [5]]).astype(second) for second in TYPES] + [True, 3, 2.5, 1 + 2j]:
            given = xp.asarray(other) if isinstance(other, np.ndarray) else other
            same(function(xp.asarray(a), given), function(a, other))


def test_large_integers_stay_exact_and_those_out_of_range_are_refused(device):
    for dtype, value in (
        ("int64", -(2**63)),
        ("int64", 2**63 - 1),
        ("int64", -(2**53) - 1),
        ("uint64", 2**64 - 1),
    ):
        with ferry.count_transfers() as counter:
            x = xp.zeros(2, dtype=dtype) + value
        assert counter.count() == 0 and x.tolist() == [value] * 2
    for dtype, value in (
        ("uint8", 256),
        ("uint32", -1),
        ("int64", 2**63),
        ("uint64", 2**64),
        ("int64", -(2**63) - 1),
    ):
        with pytest.raises(OverflowError):
            xp.zeros(2, dtype=dtype) + value
    assert (xp.ones(1, dtype=xp.uint8) < 300).tolist() == [True]


def random_key(random, shape):
    key, axis = [], 0
    while axis < len(shape):
        length, kind = shape[axis], random.integers(7)
        axis += kind < 6
        key.append(
            [
                int(random.integers(-length, length)),
                slice(int(random.integers(length)), None, int(random.choice([-2, -1, 1, 2]))),
                slice(None),
                random.permutation(length)[:2] - length * random.integers(2),
                random.permutation(length)[:2].tolist(),
                random.permutation(length) < 2,
                None,
            ][kind]
        )
    cut = random.integers(2 * len(key))
    return tuple(... if i == cut and entry is not None else entry for i, entry in enumerate(key))


def test_any_key_selects_and_assigns_as_in_numpy(device):
    random = np.random.default_rng(1)
    for _ in range(300):
        theirs = random.random(random.integers(2, 5, random.integers(1, 4))).T
        ours, key = xp.asarray(theirs.T).T, random_key(random, theirs.shape)
        if theirs.ndim + sum(entry is None for entry in key) > 8:
            continue
        own_key = tuple(xp.asarray(entry) if isinstance(entry, np.ndarray) else entry for entry in key)
        same(ours[own_key], theirs[key])
        theirs[key] = values = random.random(np.shape(theirs[key]))
        ours[own_key] = xp.asarray(values)
        theirs[key] += 1
        ours[own_key] += 1
        same(ours, theirs)


def test_mistakes_raise_what_numpy_raises(sim):
    x, integers = xp.zeros((2, 3), device=sim), xp.zeros(3, dtype=xp.int32, device=sim)
    for error, mistake in [
        (ValueError, lambda: x + x.T),
        (ValueError, lambda: operator.iadd(x[0], x)),
        (ValueError, lambda: operator.setitem(xp.broadcast_to(x[0], (2, 3)), ..., 1)),
        (ValueError, lambda: bool(x)),
        (ValueError, lambda: xp.max(x[:0])),
        (ValueError, lambda: xp.reshape(x, (4, -1))),
        (IndexError, lambda: x[2]),
        (IndexError, lambda: x[0, 0, 0]),
        (IndexError, lambda: x[0.5]),
        (IndexError, lambda: x[x[0] > 0]),
        (TypeError, lambda: operator.iadd(integers, 0.5)),
        (TypeError, lambda: x & x),
        (TypeError, lambda: xp.sin([1.0])),
        (TypeError, lambda: xp.zeros(2, dtype="int16")),
    ]:
        with pytest.raises(error):
            mistake()
    for key in (integers + 2, (integers, integers + 3)):
        x[key]
        with pytest.raises(ferry.FerryError, match=r"gather.*test_arrays\.py"):
            sim.sync()


@pytest.mark.parametrize("shape", [(17,), (3, 13), (5, 1, 7), (2, 3, 5, 11)])
def test_transforms_agree_with_numpys(device, shape):
    real = np.random.default_rng(2).random(shape)
    for values in (real, real * (1 - 2j), real.astype("float32")):
        for name in ["fft", "ifft", "fftn", "ifftn"] + ["rfft", "rfftn"] * (values.dtype.kind == "f"):
            same(
                getattr(xp.fft, name)(xp.asarray(values), norm="ortho"),
                getattr(np.fft, name)(values, norm="ortho"),
            )
    same(xp.fft.irfftn(xp.fft.rfftn(xp.asarray(real)), s=shape), real)
    same(xp.fft.fft(xp.asarray(real), n=6, axis=0), np.fft.fft(real, 6, 0))
    same(xp.fft.hfft(xp.fft.ihfft(xp.asarray(real)), n=shape[-1]), real)
    same(xp.fft.fftshift(xp.fft.fftfreq(shape[0], d=0.3)), np.fft.fftshift(np.fft.fftfreq(shape[0], 0.3)))


@pytest.mark.parametrize("dtype", ["int32", "float64", "complex128"])
def test_products_sums_and_sorts_have_numpys_values(device, dtype):
    random = np.random.default_rng(3)
    a, b = (random.integers(-3, 4, shape).astype(dtype) for shape in ((2, 1, 40, 33), (3, 33, 35)))
    a = a * (1 + 2j) if dtype == "complex128" else a
    for left, right in ((a, b), (a[0, 0].T.T, b[0, :, 0]), (a[..., :2, :], b), (a[0, 0, 0], b)):
        same(xp.asarray(left) @ xp.asarray(right), left @ right)
    x = xp.asarray(a)
    same(xp.sum(x, axis=(0, 3), keepdims=True), a.sum((0, 3), keepdims=True))
    same(xp.prod(x[..., :7], axis=-1), a[..., :7].prod(-1))
    same(xp.cumulative_sum(x, axis=2), a.cumsum(2))
    same(xp.var(x, axis=2, correction=1), a.var(2, ddof=1))
    same(xp.sum(xp.broadcast_to(x[0, 0, :, :1], (40, 6)).T), 6 * a[0, 0, :, 0].sum())
    same(xp.argsort(x.real, axis=2), np.argsort(a.real, 2, kind="stable"))
    same(xp.argsort(x.real, descending=True), np.argsort(-a.real, kind="stable"))
    same(
        xp.searchsorted(xp.sort(x.real[0, 0, 0]), x.real, side="right"),
        np.searchsorted(np.sort(a.real[0, 0, 0]), a.real, "right"),
    )
    for found, expected in zip(xp.unique_all(x), np.unique_all(a), strict=True):
        same(found, expected)


def test_a_growing_array_leaves_no_trail_in_the_pool(sim):
    before = sim.held_bytes
    for length in range(1000, 200_000, 1000):
        xp.zeros(length, device=sim)
    assert sim.held_bytes - before < 3 * 8 * 200_000
    sim.trim_pool()
    assert sim.held_bytes == before


def test_threads_may_share_a_context(sim):
    totals = []

    def work():
        x = xp.zeros(40_000, device=sim)
        for _ in range(50):
            x = x + 1
            total = float(xp.sum(x[::2]))
        totals.append(total)

    threads = [threading.Thread(target=work) for _ in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert totals == [50 * 20_000] * 4

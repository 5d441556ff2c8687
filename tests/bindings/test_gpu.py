"""Tests the Python package with CuPy and PyTorch. A test is skipped if its library or a GPU is missing."""

import inspect

import ferry
import particle_code
import pytest
from test_arrays import DOWNLOADS

pytest_plugins = ["pytester"]


@pytest.fixture(params=["cupy", "torch"])
def library(request):
    module = pytest.importorskip(request.param)
    if not module.cuda.is_available():
        pytest.skip("there is no GPU")
    ferry.watch_foreign()
    return module


def ones(library, length):
    return library.ones(
        length, dtype=library.float64, **({"device": "cuda"} if library.__name__ == "torch" else {})
    )


def own_stream(library):
    if library.__name__ == "cupy":
        return library.cuda.Stream(non_blocking=True)
    return library.cuda.stream(library.cuda.Stream())


def test_a_round_trip_makes_no_copy_and_keeps_the_order_of_streams(library):
    with own_stream(library), ferry.count_transfers() as counter:
        theirs = ones(library, 1 << 26)
        for _ in range(20):
            theirs += 1
        shared = ferry.from_dlpack(theirs)
        for _ in range(10):
            shared.axpy(1, shared)
        back = library.from_dlpack(shared)
        back += 1
        assert counter.count() == 0
        assert float(theirs.min()) == float(back.max()) == 21 * 1024 + 1


def test_a_counter_sees_their_copy_at_its_line_and_a_timer_waits_for_their_work(library):
    values = ones(library, 1 << 27)
    values *= 1
    with own_stream(library), ferry.timed_region("theirs") as timer:
        for _ in range(20):
            values *= 1
    assert timer.synced and timer.elapsed > 20 * 2 * values.nbytes / 20e12  # no memory is that fast
    with ferry.count_transfers() as counter:
        line = float(values[0]) * inspect.currentframe().f_lineno
    [row] = [row for row in counter.rows if row.kind == ferry.Kind.TO_HOST]
    assert (row.entries, row.bytes, row.file, row.line, row.reason) == (
        1,
        8,
        __file__,
        line,
        ferry.Reason.FOREIGN,
    )


@pytest.mark.parametrize("library", ["cupy"], indirect=True)
def test_a_planted_get_fails_a_pytest_run(library, pytester):
    pytester.makepyfile("""
        import cupy, pytest
        x = cupy.ones(100)

        @pytest.mark.transfer_budget
        def test_clean():
            (x * 2).sum()

        @pytest.mark.transfer_budget
        def test_planted():
            (x * 2).get()
    """)
    result = pytester.runpytest_subprocess()
    result.assert_outcomes(passed=1, failed=1)
    result.stdout.fnmatch_lines(["*to_host*800 B*foreign*.py:10"])


@pytest.fixture
def cupy(library):
    if library.__name__ != "cupy":
        pytest.skip("this compares with CuPy")
    return library


def test_cupy_gives_the_particle_codes_result_and_makes_its_planted_downloads(cupy, monkeypatch):
    found = []
    for xp, backend in ((cupy, "cuda"), (ferry.xp, "cuda"), (ferry.xp, "sim")):
        monkeypatch.setitem(ferry._arrays._shared_contexts, None, ferry.Context(backend))
        x, v = particle_code.start(xp)
        particle_code.step(xp, x, v)
        with ferry.count_transfers() as counter:
            energies = [particle_code.step(xp, x, v, planted=True) for _ in range(7)]
        found.append((counter.count(ferry.Kind.TO_HOST), energies[-1]))
    assert found == [(7, pytest.approx(found[0][1], rel=1e-9))] * 3


@pytest.mark.parametrize("code", DOWNLOADS)
def test_cupy_makes_the_same_hidden_downloads(cupy, code):
    eval(code, {"x": cupy.arange(8.0), "xp": cupy})
    x = cupy.arange(8.0)
    with ferry.count_transfers() as counter:
        eval(code, {"x": x, "xp": cupy})
    assert counter.count(ferry.Kind.TO_HOST) == DOWNLOADS[code]

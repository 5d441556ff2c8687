"""Tests the installed Python package, without a GPU. tests/python.sh runs this outside the checkout."""

import gc
import inspect
import subprocess
import sys
import time
import weakref
from concurrent.futures import ThreadPoolExecutor

import ferry
import numpy as np
import pytest

pytest_plugins = ["pytester"]


def here():
    return inspect.currentframe().f_back.f_lineno


def test_a_region_is_a_block_or_a_decorator_and_ends_on_an_exception(regions):
    @ferry.region("inner")
    @ferry.nvtx_range("mark", 0xFF00FF00)
    def inner(depth):
        """Its own text."""
        return inner(depth - 1) if depth else 1 / 0

    with (
        pytest.raises(ZeroDivisionError),
        ferry.region("outer", tag="app.steps"),
        ferry.region("off", "other"),
    ):
        inner(1)
    rows = regions()
    assert list(rows) == ["outer", "outer/inner", "outer/inner/inner"]
    assert rows["outer"]["file"] == __file__ and rows["outer"]["unfinished"] == 0
    assert inner.__doc__ == "Its own text."


def test_wrong_use_is_an_error_that_names_it(sim):
    with pytest.raises(ferry.FerryError, match="comma"):
        ferry.region("a", "b,c")
    with pytest.raises(TypeError):
        ferry.region(lambda: None)
    with pytest.raises(TypeError, match="no type int16"):
        sim.from_host(np.zeros(1, "int16"))
    with pytest.raises(ferry.FerryError, match="0 to 8 dimensions"):
        sim.zeros([1] * 9)


def test_transfers_are_counted_at_python_lines_and_guards_raise(sim):
    x = sim.from_host(np.arange(6, dtype=">i4").reshape(2, 3).T)
    with ferry.count_transfers() as counter:
        for _ in range(5):
            with ferry.region("step"):
                values, line = x.to_host(), here()
    assert values.tolist() == [[0, 3], [1, 4], [2, 5]]
    [row] = counter.rows
    assert (row.kind, row.entries, row.bytes, row.file, row.line, row.region) == (
        ferry.Kind.TO_HOST,
        5,
        120,
        __file__,
        line,
        "step",
    )
    assert counter.report().rstrip().endswith(f":{line}")
    counter(sim.sync)()
    assert (counter.count(), counter.count(ferry.Kind.WAIT)) == (0, 1)
    with pytest.raises(ferry.ForbiddenError, match="test_package.py"), ferry.guard():
        x.to_host()


def test_a_timed_region_waits_unless_told_not_to(sim, regions):
    timer = ferry.timed_region("nap")
    timer(time.sleep)(0.01)
    assert timer.synced and timer.elapsed >= 0.01 and regions()["nap"]["calls"] == 1
    with ferry.timed_region("wall clock", sim, sync=False) as timer:
        pass
    assert not timer.synced


class BeforeVersions:
    def __init__(self, array):
        self.__dlpack_device__ = array.__dlpack_device__
        self.__dlpack__ = lambda stream=None: array.__dlpack__(stream=stream)


@pytest.mark.parametrize("dress", [lambda array: array, BeforeVersions])
def test_numpy_shares_memory_both_ways_and_each_side_keeps_it_alive(dress):
    whole = np.arange(12.0).reshape(3, 4).copy()
    alive = weakref.ref(whole)
    with ferry.count_transfers() as counter:
        shared = ferry.from_dlpack(dress(whole[::-1, 1::2]))
        shared.axpy(1, shared)
        back = np.from_dlpack(dress(shared))
    assert counter.count() == 0 and np.shares_memory(back, whole) and whole[0].tolist() == [0, 2, 2, 6]
    shared.__dlpack__()  # a capsule that is never consumed must release the array too
    del whole, shared
    gc.collect()
    assert alive() is not None and back[0].tolist() == [18, 22]
    del back
    assert alive() is None


def test_sim_and_read_only_arrays_are_refused(sim):
    with pytest.raises(BufferError, match="sim shares no memory"):
        np.from_dlpack(sim.zeros(3))
    with pytest.raises((ferry.FerryError, BufferError), match="read-?only"):
        ferry.from_dlpack(np.broadcast_to(1.0, 3))


def test_a_read_only_source_is_copied_and_bools_stay_a_mask():
    source = np.broadcast_to(np.arange(3.0)[::-1], (2, 3))
    for options in ({"copy": True}, {}, {"device": "sim"}):
        ours = ferry.xp.from_dlpack(source, **options)
        ours += 1
        assert ours.tolist() == [[3, 2, 1]] * 2 and source[0].tolist() == [2, 1, 0]
    with pytest.raises(ferry.FerryError, match="read-only"):
        ferry.xp.from_dlpack(source, copy=False)
    x = ferry.from_dlpack(np.arange(3.0))
    assert x[ferry.from_dlpack(np.array([True, False, True]))].tolist() == [0, 2]
    with pytest.raises(ferry.FerryError, match="index 7 is outside"):
        np.from_dlpack(x[[7]])


def test_ranges_work_inside_numba_and_its_threads(regions):
    numba = pytest.importorskip("numba")
    from ferry.numba import range_pop, range_push, register_string

    row, cell = register_string("row"), register_string("cell")

    @numba.njit(parallel=True)
    def total(rows):
        result = 0
        for i in numba.prange(rows):
            range_push(row)
            range_push(cell)
            result += i
            range_pop()
            range_pop()
        return result

    assert total(100) == 4950 and total.py_func(2) == 1
    assert {path: each["calls"] for path, each in regions().items()} == {"row": 102, "row/cell": 102}


def test_the_fixture_and_the_marker_fail_with_the_report(pytester):
    pytester.makepyfile("""
        import ferry, pytest
        x = ferry.Context("sim").zeros(4)

        @pytest.mark.transfer_budget(to_host=1)
        def test_within():
            x.to_host()

        @pytest.mark.transfer_budget
        def test_marked():
            x.to_host()

        def test_block(transfer_budget):
            x.to_host()
            with transfer_budget(waits=0):
                x.context.sync()

        @pytest.mark.transfer_budget
        def test_on_the_host():
            ferry.Context("host").zeros(4).to_host()
    """)
    result = pytester.runpytest_subprocess()
    result.assert_outcomes(passed=1, failed=3)
    result.stdout.fnmatch_lines(
        ["*(downloads: 1, of 0 allowed)", "*to_host*32 B*.py:10", "*wait*.py:15", "*proves nothing*"]
    )


def test_the_fixture_and_the_marker_fail_as_unchecked_without_a_device(pytester):
    pytester.makepyfile("""
        import ferry, numpy, pytest
        x, y = ferry.Context("sim").zeros(4), ferry.Context("host").zeros(4)
        with ferry.Graph(x.device) as graph:
            x += 1

        @pytest.mark.transfer_budget
        @pytest.mark.parametrize("work", [lambda: x + 1, lambda: x.axpy(1, x), graph.replay])
        def test_on_a_device(work):
            work()

        @pytest.mark.transfer_budget
        def test_on_the_host():
            y + 1

        def test_only_numpy(transfer_budget):
            x + 1
            with transfer_budget():
                numpy.ones(3) + 1

        def test_no_block(transfer_budget):
            transfer_budget(to_host=0)
            x.to_host()
    """)
    result = pytester.runpytest_subprocess()
    result.assert_outcomes(passed=4, failed=2, errors=1)
    for reason in ("on the host backend", "used no device", "write `with"):
        result.stdout.fnmatch_lines([f"*unchecked*{reason}*"])


def test_the_marker_is_unchecked_if_a_gpu_library_is_watched_and_never_used(pytester, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    pytester.makepyfile("""
        import ferry._ledger, pytest
        ferry._ledger._is_watching = True

        @pytest.mark.transfer_budget
        def test_nothing():
            pass
    """)
    pytester.runpytest_subprocess().stdout.fnmatch_lines(["*unchecked*used no device*"])


@pytest.mark.parametrize("is_for_ferry", [False, True])
def test_a_site_is_beyond_installed_code_unless_that_is_written_for_ferry(tmp_path, is_for_ferry):
    path = tmp_path / "site-packages" / "installed.py"
    path.parent.mkdir()
    path.write_text("def total(x):\n    return float(x)\n" + "import ferry\n" * is_for_ferry)
    names = {}
    exec(compile(path.read_text(), path, "exec"), names)
    x = ferry.Context("sim").zeros(())
    with ferry.count_transfers() as counter:
        line = names["total"](x) or here()
    expected = (str(path), 2) if is_for_ferry else (__file__, line)
    assert [(row.file, row.line) for row in counter.rows] == [expected]


def test_numbas_cache_keeps_the_right_region(tmp_path):
    pytest.importorskip("numba")
    (tmp_path / "cached.py").write_text("""if True:
        import sys, ferry, numba
        from ferry.numba import range_pop, range_push, register_string
        others = [register_string(name) for name in sys.argv[1:]]
        PUSH = register_string("push")

        @numba.njit(cache=True)
        def step():
            range_push(PUSH)
            range_pop()

        ferry.enable_tags("app")
        step()
        print(len(step.stats.cache_hits), ferry.profile_report())
        """)
    for hits, others in enumerate([[], ["another"]]):
        report = subprocess.check_output([sys.executable, tmp_path / "cached.py", *others], text=True)
        assert report.startswith(str(hits)) and " push " in report and "another" not in report


def test_the_command_comes_with_the_package(tmp_path):
    program = "import ferry\nwith ferry.region('step'): ferry.Context().zeros(1).to_host()"
    run = [
        sys.executable,
        "-m",
        "ferry",
        "run",
        "-o",
        "summary",
        "--backend",
        "sim",
        "--",
        sys.executable,
        "-c",
        program,
    ]
    report = subprocess.run(run, check=True, text=True, capture_output=True).stderr
    assert "ferry.copy.to_host" in report and "step    <string>:2" in report


def test_threads_that_share_only_the_hidden_context_get_their_own_values():
    def downloads_agree(value):
        column = np.full((100_000, 2), float(value))[:, 0]
        return all((ferry.from_dlpack(column).to_host() == value).all() for _ in range(200))

    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(downloads_agree, range(4)))

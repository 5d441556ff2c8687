"""Tests regions, timers, ranges, guards and counters in coroutines and generators."""

import asyncio
import contextlib
import gc
import inspect
import random
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import ferry
import pytest

MANAGERS = {
    "region": ferry.region,
    "timed_region": ferry.timed_region,
    "nvtx_range": ferry.nvtx_range,
    "guard": lambda name: ferry.guard(),
    "count_transfers": lambda name: ferry.count_transfers(),
}
each_manager = pytest.mark.parametrize("make", MANAGERS.values(), ids=MANAGERS)


@pytest.fixture(params=["", "app, timed"], ids=["off", "on"])
def tags(request):
    ferry.enable_tags(request.param)
    yield
    ferry.enable_tags("")
    assert sys.getprofile() is None


def innermost(context):
    """The region to which the ledger charges a wait here."""
    with ferry.count_transfers() as counter:
        context.sync()
    return counter.rows[0].region


def together(*coroutines):
    async def main():
        return await asyncio.gather(*coroutines)

    return asyncio.run(main())


@each_manager
def test_tasks_that_overlap_finish(make, tags, sim):
    async def task(name, turns):
        with make(name):
            for _ in range(turns):
                await asyncio.sleep(0)
        return name

    assert together(task("read", 1), task("write", 3)) == ["read", "write"]
    assert innermost(sim) is None


@pytest.mark.parametrize("own_profiler", [None, lambda *event: None], ids=["alone", "profiled"])
@pytest.mark.parametrize(
    "kinds", [[ferry.region], [ferry.region, ferry.timed_region]], ids=["plain", "mixed"]
)
@pytest.mark.parametrize("seed", range(5))
def test_interleaved_generators_each_see_their_own_regions(tags, sim, own_profiler, kinds, seed):
    chance = random.Random(seed)

    def work(outer, depth):
        for _ in range(3):
            yield
            assert chance.random() < 0.7 or innermost(sim) == outer  # each look also repairs the stack
            if depth:
                name = chance.choice("abc")
                with chance.choice(kinds)(name):
                    yield from work(name, depth - 1)

    sys.setprofile(own_profiler)
    with ferry.region("a"):
        running = [work("a", 3) for _ in range(6)]
        while running:
            chosen = chance.choice(running)
            if chance.random() < 0.01 or next(chosen, "done"):
                running.remove(chosen)
            del chosen
            with ferry.region("b"):
                assert chance.random() < 0.7 or innermost(sim) == "b"
            assert chance.random() < 0.7 or innermost(sim) == "a"
    assert not own_profiler or sys.getprofile() is own_profiler
    sys.setprofile(None)
    assert innermost(sim) is None


def test_a_region_has_its_own_tasks_children_and_running_time(regions):
    async def task(name, busy):
        with ferry.region(name):
            await asyncio.sleep(0)
            time.sleep(busy)
            await asyncio.sleep(0.05)
            with ferry.region("child"):
                pass

    start = time.perf_counter()
    with ferry.region("main"):
        together(task("read", 0.02), task("write", 0.04))
    wall, rows = time.perf_counter() - start, regions()
    assert set(rows) == {"main", "main/read", "main/read/child", "main/write", "main/write/child"}
    read, write = rows["main/read"]["total_ns"] / 1e9, rows["main/write"]["total_ns"] / 1e9
    assert read >= 0.019 and write >= 0.039 and read + write <= wall - 0.04


def test_one_timer_times_each_task_from_start_to_end(sim):
    timer = ferry.timed_region("nap")

    async def nap(delay, seconds):
        await asyncio.sleep(delay)
        start = time.perf_counter()
        with timer:
            await asyncio.sleep(seconds)
        assert timer.synced and seconds <= timer.elapsed <= time.perf_counter() - start

    together(nap(0, 0.04), nap(0.03, 0.02))


def test_a_guard_holds_only_for_its_own_task(sim):
    x = sim.zeros(1)

    async def guarded():
        with ferry.guard():
            await asyncio.sleep(0)
            with pytest.raises(ferry.ForbiddenError):
                x.to_host()

    async def free():
        x.to_host()
        with ferry.guard(level="allow"):
            await asyncio.sleep(0.01)

    together(guarded(), free())


@pytest.fixture
def guarded_by_fixture():
    with ferry.guard():
        yield


def test_a_fixture_keeps_its_guard_open_for_the_test(sim, guarded_by_fixture):
    with pytest.raises(ferry.ForbiddenError):
        sim.zeros(1).to_host()


def test_context_managers_open_regions_for_their_callers(tags, sim):
    @contextlib.contextmanager
    def step(name):
        with ferry.region(name):
            yield

    @contextlib.asynccontextmanager
    async def async_step(name):
        with step(name):
            await asyncio.sleep(0)
            yield

    async def task(name):
        async with async_step(name):
            await asyncio.sleep(0)
            assert innermost(sim) == name
            with contextlib.ExitStack() as stack:
                stack.enter_context(ferry.region(name * 2))
                await asyncio.sleep(0)
                assert innermost(sim) == name * 2

    with step("a"):
        together(task("a"), task("b"))
        assert innermost(sim) == "a"
    assert innermost(sim) is None


@each_manager
def test_a_generator_may_be_abandoned_or_move_to_another_thread(make, tags, sim):
    def rows():
        with make("rows"):
            yield from range(3)

    moved, cycle = rows(), [rows()]
    cycle.append(cycle)
    next(cycle[0]), next(moved)
    with ferry.region("consumer"), ThreadPoolExecutor(1) as pool:
        assert pool.submit(list, moved).result() == [1, 2]
        del cycle
        gc.collect()
        assert innermost(sim) == "consumer"
    sim.zeros(1).to_host()
    assert innermost(sim) is None


@each_manager
def test_decorated_generators_and_coroutines_keep_their_protocols(make, tags):
    log = []

    @make("echo")
    def echo():
        return (yield 1)

    @make("async echo")
    async def async_echo():
        try:
            yield (yield 1)
        except KeyError:
            yield "caught"
        finally:
            log.append("closed")

    @make("drive")
    async def drive():
        stream = async_echo()
        found = [await anext(stream), await stream.asend(2), await stream.athrow(KeyError())]
        await stream.aclose()
        return found + [each async for each in async_echo()]

    assert inspect.isgeneratorfunction(echo) and inspect.isasyncgenfunction(async_echo)
    assert inspect.iscoroutinefunction(drive)
    assert together(drive()) == [[1, 2, "caught", 1, None]] and log == ["closed"] * 2
    generator = echo()
    with pytest.raises(StopIteration, match="sent"):
        next(generator), generator.send("sent")


def test_a_decorated_generator_covers_its_work_and_not_its_consumers(regions, sim):
    @ferry.region("rows")
    def rows():
        for _ in range(2):
            yield innermost(sim)

    for inside in rows():
        with ferry.region("use"):
            assert inside == "rows"
    assert set(regions()) == {"rows", "use"}


@pytest.mark.parametrize("selection", ["", "app"])
@pytest.mark.parametrize("manager", ["region('rows')", "timed_region('rows')", "guard()"])
def test_a_generator_that_is_open_at_exit_is_finalised_as_usual(manager, selection):
    program = f"""if True:
        import ferry
        ferry.enable_tags({selection!r})
        def rows():
            try:
                with ferry.{manager}:
                    yield
            finally:
                print("closed", flush=True)
        left_open = rows()
        next(left_open)
    """
    result = subprocess.run([sys.executable, "-c", program], text=True, capture_output=True, check=True)
    assert result.stdout == "closed\n" and "Exception" not in result.stderr


def test_a_cancelled_task_closes_its_region(regions):
    @ferry.region("forever")
    async def forever():
        with ferry.region("inner"):
            await asyncio.Event().wait()

    async def main():
        with contextlib.suppress(asyncio.TimeoutError):
            await asyncio.wait_for(forever(), 0.01)
        with ferry.region("after"):
            pass

    asyncio.run(main())
    unfinished = {path: row["unfinished"] for path, row in regions().items()}
    assert unfinished == {"forever": 0, "forever/inner": 0, "after": 0}

"""Benchmarks a region whose tag is disabled, in Python and inside Numba. Needs the `ferry` package."""

import importlib
import statistics
import time
from collections.abc import Callable, Iterator

from peers import Row

PAIRS = 100_000


def measure(name: str, visit: Callable[[], object]) -> Row:
    times = []
    for _ in range(22):
        start = time.perf_counter()
        visit()
        times.append(time.perf_counter() - start)
    low, median, high = statistics.quantiles(times[1:], n=4, method="inclusive")
    return Row(name, median, (high - low) / median, float("nan"))


def ferry_rows() -> Iterator[Row]:
    region = importlib.import_module("ferry").region
    kept = region("step")

    def by_name() -> None:
        for _ in range(PAIRS):
            with region("step"):
                pass

    def by_object() -> None:
        for _ in range(PAIRS):
            with kept:
                pass

    def in_generator() -> Iterator[None]:
        for _ in range(PAIRS):
            with kept:
                pass
        yield

    yield measure("region by name", by_name)
    yield measure("region kept in a variable", by_object)
    yield measure("the same inside a generator", lambda: list(in_generator()))


def numba_rows() -> Iterator[Row]:
    bindings = importlib.import_module("ferry.numba")
    push, pop, handle = bindings.range_push, bindings.range_pop, bindings.register_string("step")

    def visit() -> None:
        for _ in range(PAIRS):
            push(handle)
            pop()

    yield measure("pair inside Numba", importlib.import_module("numba").njit(visit))


def peer_rows() -> Iterator[Row]:
    manager = importlib.import_module("scope_profiler").ProfileManager
    manager.setup(deactivate_profiling=True)

    def by_name() -> None:
        for _ in range(PAIRS):
            with manager.profile_region("step"):
                pass

    yield measure("region by scope-profiler", by_name)


def rows() -> Iterator[Row]:
    for source in (ferry_rows, numba_rows, peer_rows):
        try:
            yield from source()
        except ImportError as error:
            print(f"A row is left out: {error}")

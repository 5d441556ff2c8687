"""Benchmarks of the `ferry` package: a region that is off, in Python and in Numba, and small operations."""

import importlib
import statistics
import time
from collections.abc import Callable, Iterator
from typing import Any

from peers import Array, Row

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


OPERATIONS: dict[str, Callable[[Any, Array, Array], Array]] = {
    "a + b": lambda xp, a, b: a + b,
    "0.5 * a": lambda xp, a, b: 0.5 * a,
    "sqrt(a)": lambda xp, a, b: xp.sqrt(a),
    "a[1:] - b[:-1]": lambda xp, a, b: a[1:] - b[:-1],
    "sum(a)": lambda xp, a, b: xp.sum(a),
    "where(a > 9, a, b)": lambda xp, a, b: xp.where(a > 9, a, b),
}


def operation_rows() -> Iterator[Row]:
    """On 256 elements on the GPU, 2,000 in a row with one wait at the end. The two libraries take turns."""
    libraries = {
        "": (importlib.import_module("ferry.xp"), {"device": "cuda"}),
        " by CuPy": (importlib.import_module("cupy"), {}),
    }
    for name, operation in OPERATIONS.items():
        times: dict[str, list[float]] = {peer: [] for peer in libraries}
        checks = {}
        for peer, (xp, where) in list(libraries.items()) * 22:
            a, b = xp.arange(256.0, **where), xp.ones(256, **where)
            start = time.perf_counter()
            for _ in range(2000):
                result = operation(xp, a, b)
            checks[peer] = float(xp.sum(result))
            times[peer].append((time.perf_counter() - start) / 2000)
        for peer in libraries:
            low, median, high = statistics.quantiles(times[peer][1:], n=4, method="inclusive")
            yield Row(name + peer, median, (high - low) / median, checks[peer])

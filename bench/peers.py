"""The benchmarks' baselines: each operation as a user of NumPy, SciPy, CuPy or PyTorch would write it."""

import importlib
import math
import statistics
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

Array = Any  # an array of whichever library is being measured
CELLS = 1 << 20
PARTICLES = (10**5, 10**7)
STEPS = 200
LANDAU_CELLS = 64
DT, DX = 0.1, 4 * math.pi / LANDAU_CELLS


@dataclass(frozen=True)
class Row:
    """One measurement: seconds per call, its relative interquartile range, and a check of its result."""

    name: str
    seconds: float
    spread: float
    check: float

    def per(self, count: int) -> "Row":
        return replace(self, seconds=self.seconds / count)


@dataclass(frozen=True)
class Inputs:
    values: Array
    keys: Array
    mask: Array
    grids: tuple[int, ...]


@dataclass(frozen=True)
class Timer:
    library: str
    wait: Callable[[], object]
    calls: int
    samples: int

    def __call__(
        self,
        name: str,
        run: Callable[[], Array],
        check: Callable[[Array], Array] = lambda result: result.reshape(-1)[::997].sum(),
    ) -> Row:
        calls = 1 if name.startswith(("sort", "CG")) else self.calls
        times = []
        for _ in range(1 + self.samples):
            self.wait()
            start = time.perf_counter()
            for _ in range(calls):
                result = run()
            self.wait()
            times.append((time.perf_counter() - start) / calls)
        low, median, high = statistics.quantiles(times[1:], n=4, method="inclusive")
        return Row(f"{name} by {self.library}", median, (high - low) / median, float(check(result)))


def solve_poisson(measure: Timer, sparse_module: str, xp: Any, side: int, values: Array) -> Row:
    scipy_sparse = importlib.import_module("scipy.sparse")
    line = scipy_sparse.diags([-1.0, 2.0, -1.0], [-1, 0, 1], shape=(side, side))
    matrix = importlib.import_module(sparse_module).csr_matrix(scipy_sparse.kronsum(line, line, format="csr"))
    cg = importlib.import_module(sparse_module + ".linalg").cg
    b = values[: side * side]
    return measure(
        f"CG {side}",
        lambda: cg(matrix, b, rtol=1e-30, maxiter=200)[0],
        lambda x: xp.linalg.norm(b - matrix @ x) / xp.linalg.norm(b),
    )


def like_numpy(measure: Timer, xp: Any, sparse_module: str, given: Inputs) -> Iterator[Row]:
    values, keys, mask = (xp.asarray(a) for a in (given.values, given.keys, given.mask))
    other, out, sorted_keys = values.copy(), xp.empty_like(values), xp.sort(keys)

    def sort() -> Array:
        order = xp.argsort(keys, kind="stable")
        return keys[order], values[order]

    def add_at(indices: Array) -> Array:
        sums = xp.zeros(CELLS)
        xp.add.at(sums, indices, values)
        return sums

    yield measure("add", lambda: xp.add(values, other, out=out))
    yield measure("sum", values.sum)
    yield measure("sort", sort, lambda result: result[1][::997].sum())
    segment_sum = add_at if xp.__name__ == "cupy" else lambda indices: xp.bincount(indices, values, CELLS)
    yield measure("segment sum", lambda: segment_sum(keys))
    yield measure("segment sum, sorted", lambda: segment_sum(sorted_keys))
    yield measure("compact", lambda: values[mask])
    for side in given.grids:
        yield solve_poisson(measure, sparse_module, xp, side, values)


def numpy_rows(given: Inputs) -> Iterator[Row]:
    return like_numpy(
        Timer("NumPy or SciPy", lambda: None, 1, 3), importlib.import_module("numpy"), "scipy.sparse", given
    )


def cupy_rows(given: Inputs) -> Iterator[Row]:
    cupy = importlib.import_module("cupy")
    return like_numpy(
        Timer("CuPy", cupy.cuda.Device().synchronize, 10, 11), cupy, "cupyx.scipy.sparse", given
    )


def landau_start(xp: Any, special: Any, particles: int) -> tuple[Array, Array]:
    """The first positions and velocities of examples/landau.c."""
    number = xp.arange(particles)
    phase = even = 2 * math.pi * (number + 0.5) / particles
    for _ in range(8):
        phase = even - 0.02 * xp.sin(phase)
    bits = (particles - 1).bit_length()
    share = sum((number >> bit & 1) * 0.5 ** (bit + 1) for bit in range(bits)) + 0.5 ** (bits + 1)
    return phase * LANDAU_CELLS / (2 * math.pi), special.ndtri(share)


def landau_operators(xp: Any) -> tuple[Array, Array]:
    """The matrix that gives the field from the density, and the vector that gives the field's first mode."""
    cells = xp.arange(LANDAU_CELLS)
    apart = (cells[:, None] - cells) % LANDAU_CELLS
    sawtooth = xp.where(apart > 0, apart / LANDAU_CELLS - 0.5, 0) * DX
    return sawtooth, 2 / LANDAU_CELLS * xp.sin(0.5 * DX * cells)


def torch_rows(given: Inputs) -> Iterator[Row]:
    torch = importlib.import_module("torch")
    measure = Timer("PyTorch", torch.cuda.synchronize, 10, 11)
    values, keys, mask = (torch.from_numpy(a).cuda() for a in (given.values, given.keys, given.mask))
    other, out, sorted_keys = values.clone(), torch.empty_like(values), keys.sort().values
    sums = torch.zeros(CELLS, dtype=torch.float64, device="cuda")
    yield measure("add", lambda: torch.add(values, other, out=out))
    yield measure("sum", values.sum)
    yield measure("sort", lambda: values[keys.sort(stable=True).indices])
    yield measure("segment sum", lambda: sums.zero_().index_add_(0, keys, values))
    yield measure("segment sum, sorted", lambda: sums.zero_().index_add_(0, sorted_keys, values))
    yield measure("compact", lambda: values[mask])

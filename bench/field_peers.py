"""The baselines for field solves: SciPy and PyAMG on the host, CuPy and JAX on the GPU."""

import importlib
import itertools
import math
import os
from collections.abc import Iterator
from functools import partial, reduce
from typing import Any

from jax_peers import load_jax, measure, scrambled, sum_of_squares
from peers import Array, Row, Timer

HOST_SIDES, GPU_SIDES = (1024, 128), (2048, 256)  # of the square and the cube
TWO_STREAM_CELLS, TWO_STREAM_STEPS = 128, 20


def grids(sides: tuple[int, int]) -> Iterator[tuple[str, tuple[int, ...]]]:
    yield f"{sides[0]}²", (sides[0],) * 2
    yield f"{sides[1]}³", (sides[1],) * 3


def periodic_inverse(xp: Any, shape: tuple[int, ...]) -> Array:
    """One over the eigenvalues of the periodic Laplacian, on the spectrum of a real grid."""
    lengths = (*shape[:-1], shape[-1] // 2 + 1)
    along = [4 * xp.sin(math.pi * xp.arange(length) / shape[0]) ** 2 for length in lengths]
    eigenvalues = sum(xp.meshgrid(*along, indexing="ij", sparse=True))
    return xp.where(eigenvalues > 0, 1 / xp.where(eigenvalues > 0, eigenvalues, 1), 0)


def solve_periodic(fft: Any, inverse: Array, f: Array, **options: bool) -> Array:
    spectrum = fft.rfftn(f)
    spectrum *= inverse
    return fft.irfftn(spectrum, **options)


def solve_by_sines(fft: Any, inverse: Array, f: Array) -> Array:
    spectrum = fft.dstn(f)
    spectrum *= inverse
    return fft.idstn(spectrum, overwrite_x=True)


def walled_matrix(shape: tuple[int, ...]) -> Array:
    sparse = importlib.import_module("scipy.sparse")
    line = sparse.diags([-1.0, 2.0, -1.0], [-1, 0, 1], (shape[0], shape[0])).tolil()
    line[0, 0] = line[-1, -1] = 3
    return reduce(sparse.kronsum, [line] * len(shape)).tocsr()


def host_rows() -> Iterator[Row]:
    """SciPy's transforms get as many threads as Ferry has. PyAMG's set-up is not timed."""
    numpy, fft = importlib.import_module("numpy"), importlib.import_module("scipy.fft")
    for name, shape in grids(HOST_SIDES):
        f, timer = scrambled(numpy, shape, 0), Timer("SciPy", lambda: None, 3, 7)
        along = 4 * numpy.sin(math.pi / 2 * numpy.arange(1, shape[0] + 1) / shape[0]) ** 2
        by_sines = partial(solve_by_sines, fft, 1 / reduce(numpy.add.outer, [along] * len(shape)), f)
        periodic = partial(solve_periodic, fft, periodic_inverse(numpy, shape), f, overwrite_x=True)
        with fft.set_workers(len(os.sched_getaffinity(0))):
            yield timer(f"periodic {name}", periodic, sum_of_squares)
            yield timer(f"walls {name}", by_sines, sum_of_squares)
    pyamg = importlib.import_module("pyamg")
    for name, shape in grids(HOST_SIDES):
        matrix, f = walled_matrix(shape), scrambled(numpy, shape, 0).reshape(-1)
        for kind, set_up in (
            ("classical", pyamg.ruge_stuben_solver),
            ("aggregation", pyamg.smoothed_aggregation_solver),
        ):
            solve = partial(set_up(matrix).solve, f, tol=1e-8, accel="cg")
            yield Timer(f"PyAMG, {kind}", lambda: None, 1, 3)(f"walls {name}", solve, sum_of_squares)


def cupy_rows() -> Iterator[Row]:
    cupy, fft = importlib.import_module("cupy"), importlib.import_module("cupyx.scipy.fft")
    timer = Timer("CuPy", cupy.cuda.Device().synchronize, 10, 11)
    for name, shape in grids(GPU_SIDES):
        solve = partial(solve_periodic, fft, periodic_inverse(cupy, shape), scrambled(cupy, shape, 0))
        yield timer(f"periodic {name}", partial(solve, overwrite_x=True), sum_of_squares)


def two_stream_start(xp: Any) -> tuple[Array, Array]:
    """The particles of the kernel `load` in examples/two_stream.c."""
    side = TWO_STREAM_CELLS
    n, wave_number = xp.arange(16 * side**3), 2 * math.pi / side
    x = xp.stack([n // 16 // side**d % side + 0.25 + 0.5 * (n >> d & 1) for d in (2, 1, 0)])
    speed = xp.where(n & 8, 1, -1) * math.sqrt(3 / 8) / (3 * wave_number)
    return (x + 1e-6 / wave_number * xp.sin(wave_number * x.sum(0))) % side, xp.stack([speed] * 3)


def two_stream(jax: Any, inverse: Array, x: Array, v: Array) -> Array:
    xp, side = jax.numpy, TWO_STREAM_CELLS

    def cloud(x: Array) -> Iterator[tuple[Array, Array]]:
        low = x.astype(xp.int32)
        cells, weights = (low, xp.where(low + 1 < side, low + 1, 0)), (1 - (x - low), x - low)
        for i, j, k in itertools.product(range(2), repeat=3):
            yield (
                (cells[i][0] * side + cells[j][1]) * side + cells[k][2],
                weights[i][0] * weights[j][1] * weights[k][2],
            )

    def step(particles: tuple[Array, Array], _: None) -> tuple[tuple[Array, Array], Array]:
        x, v = particles
        density = xp.zeros(side**3)
        for cell, weight in cloud(x):
            density = density.at[cell].add(weight / 16, mode="promise_in_bounds")
        potential = solve_periodic(xp.fft, inverse, density.reshape((side,) * 3))
        force = [(xp.roll(potential, 1, d) - xp.roll(potential, -1, d)).reshape(-1) / 2 for d in range(3)]
        pull = [
            sum(weight * part.at[cell].get(mode="promise_in_bounds") for cell, weight in cloud(x))
            for part in force
        ]
        v = v + 0.2 * xp.stack(pull)
        x = x + 0.2 * v
        x = xp.where(x < 0, x + side, x)
        return (xp.where(x >= side, x - side, x), v), sum(map(sum_of_squares, force)) / 2

    return jax.lax.scan(step, (x, v), None, TWO_STREAM_STEPS)[1]


def jax_rows() -> Iterator[Row]:
    jax = load_jax()
    xp = jax.numpy
    for name, shape in grids(GPU_SIDES):
        solve = partial(
            jax.jit(partial(solve_periodic, xp.fft)), periodic_inverse(xp, shape), scrambled(xp, shape, 0)
        )
        yield measure(f"periodic {name} by JAX", solve, sum_of_squares, 10)
    run = partial(
        jax.jit(partial(two_stream, jax)),
        periodic_inverse(xp, (TWO_STREAM_CELLS,) * 3),
        *two_stream_start(xp),
    )
    yield measure("two-stream step by JAX", run, lambda energies: energies[-1], 1).per(TWO_STREAM_STEPS)

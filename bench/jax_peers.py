"""The baselines in JAX, in f64, each with its whole loop under `jit`."""

import importlib
import math
import os
import statistics
import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import peers
from peers import Array, Row

COPIES = 1024  # of the Landau grid, so that fewer particles contend for one
UNROLLED = {"JAX": 1, "JAX, unrolled": 10}


def measure(name: str, run: Callable[[], Array], check: Callable[[Array], Array], calls: int) -> Row:
    times = []
    for _ in range(12):
        start = time.perf_counter()
        for _ in range(calls):
            result = run()
        result.block_until_ready()
        times.append((time.perf_counter() - start) / calls)
    low, median, high = statistics.quantiles(times[1:], n=4, method="inclusive")
    return Row(name, median, (high - low) / median, float(check(result)))


def sum_of_squares(result: Array) -> Array:
    return (result * result).sum()


def load_jax() -> Any:
    os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
    jax = importlib.import_module("jax")
    jax.config.update("jax_enable_x64", True)
    return jax


def scrambled(xp: Any, shape: tuple[int, ...], seed: int) -> Array:
    """The numbers of the kernel `scramble` in grid_kernels.h."""
    word = xp.uint32
    bits = (xp.arange(math.prod(shape), dtype=word) + word(seed * 123456789)) * word(2654435761)
    bits = (bits ^ bits >> 15) * word(2246822519)
    return ((bits ^ bits >> 13).astype(float) / 2**32).reshape(shape)


def landau(jax: Any, unroll: int, x: Array, v: Array) -> Array:
    xp, cells = jax.numpy, peers.LANDAU_CELLS
    sawtooth, wave = peers.landau_operators(xp)
    copy = xp.arange(x.size, dtype=xp.int32) % COPIES

    def step(particles: tuple[Array, Array], kick: Array) -> tuple[tuple[Array, Array], Array]:
        x, v = particles
        left = x.astype(xp.int32)
        right, weight = (left + 1) % cells, x - left
        copies = xp.zeros((COPIES, cells)).at[copy, left].add(1 - weight).at[copy, right].add(weight)
        field = sawtooth @ copies.sum(0) * (cells / x.size)
        v = v - kick * (field[left] * (1 - weight) + field[right] * weight)
        return ((x + v * (peers.DT / peers.DX)) % cells, v), wave @ field

    kicks = xp.full(peers.STEPS, peers.DT).at[0].set(peers.DT / 2)
    return jax.lax.scan(step, (x, v), kicks, unroll=unroll)[1]


def diffuse(u: Array) -> Array:
    """Gives only the interior, so that no boundary is copied."""
    inner, before, after = slice(1, -1), slice(None, -2), slice(2, None)
    around = u[before, inner, inner] + u[after, inner, inner] + u[inner, before, inner]
    around += u[inner, after, inner] + u[inner, inner, before] + u[inner, inner, after]
    return 0.4 * u[inner, inner, inner] + 0.1 * around


def conjugate_gradients(jax: Any, unroll: int, b: Array) -> Array:
    def iterate(_: Array, state: tuple[Array, ...]) -> tuple[Array, ...]:
        x, r, p, square = state
        padded = jax.numpy.pad(p, 1)
        product = 4 * p - padded[:-2, 1:-1] - padded[2:, 1:-1] - padded[1:-1, :-2] - padded[1:-1, 2:]
        alpha = square / (p * product).sum()
        x, r = x + alpha * p, r - alpha * product
        next_square = (r * r).sum()
        return x, r, r + next_square / square * p, next_square

    return jax.lax.fori_loop(0, 200, iterate, (0 * b, b, b, (b * b).sum()), unroll=unroll)[0]


def rows() -> Iterator[Row]:
    jax, special = load_jax(), importlib.import_module("jax.scipy.special")
    expression = jax.jit(lambda a, b, c, d: (jax.numpy.sqrt(a * a + b * b) * c + d).max())
    terms = [scrambled(jax.numpy, (1 << 26,), seed) for seed in range(4)]
    yield measure("expression by JAX", partial(expression, *terms), sum_of_squares, 10)
    cube = scrambled(jax.numpy, (512, 512, 512), 0)
    yield measure("stencil 512³ by JAX", partial(jax.jit(diffuse), cube), sum_of_squares, 10)
    for peer, unroll in UNROLLED.items():
        for count in peers.PARTICLES:
            run = partial(
                jax.jit(partial(landau, jax, unroll)), *peers.landau_start(jax.numpy, special, count)
            )
            yield measure(f"Landau step, {count:,} by {peer}", run, lambda modes: modes[-1], 1).per(
                peers.STEPS
            )
        for side in (256, 2048):
            run = partial(
                jax.jit(partial(conjugate_gradients, jax, unroll)), scrambled(jax.numpy, (side, side), 0)
            )
            yield measure(f"matrix-free CG {side} by {peer}", run, sum_of_squares, 1)

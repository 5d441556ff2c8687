#!/usr/bin/env python3
"""Measure Ferry beside its peers in one run, check that the results agree, and print Markdown tables.

Usage: run.py BUILD_FOLDER [profiler] [host] [sim] [python] [scale] [gpu] [steps] [fields] [nsys]
"""

import importlib
import json
import math
import os
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import field_peers
import jax_peers
import nsys
import peers
import python
import scale
from peers import Inputs, Row


@dataclass(frozen=True)
class Target:
    """An upper bound on the ratio of a row's time to that of its fastest baseline.

    A `baseline` with "by" in it stands for all rows whose names start with it.
    """

    row: str
    baseline: str
    most: float | None = None


PROFILER = [
    Target("tag off", "two clock reads", 0.03),
    Target("tag on", "two clock reads", 0.8),
    Target("tag on, tracing", "two clock reads, tracing", 0.95),
    Target("whole 8-byte copy, counter open", "two clock reads"),
    Target("ledger entry, counter open", "two clock reads", 1),
    Target("tag off, 100,000 names", "tag off", 1.2),
    Target("tag off, all threads", "tag off", 1.2),
    Target("tag on, 100,000 names", "tag on", 1.2),
    Target("tag on, all threads", "tag on", 1.2),
    Target("two clock reads, all threads", "two clock reads"),
    Target("region off", "region off by "),
    Target("region on", "region on by "),
]
USER_KERNELS = [Target(f"user's {name}", f"user's {name} by ", 1.05) for name in ("drift", "orbit")]
HOST = [
    Target("add", "add by STREAM", 1 / 0.9),
    Target("sum", "sum by STREAM", 1 / 0.9),
    Target("add", "add by NumPy or SciPy"),
    Target("sum", "sum by NumPy or SciPy"),
    Target("sort, key_bits", "sort by ", 1 / 4),
    Target("sort", "sort by ", 1 / 4),
    Target("segment sum", "segment sum by ", 1 / 2),
    Target("compact", "compact by "),
    Target("CG 256", "CG 256 by ", 1 / 2),
    Target("CG 1024", "CG 1024 by ", 1 / 2),
    Target("CG 256, tags on", "CG 256", 1.03),
    *USER_KERNELS,
]
DEPOSITS = [f"deposit {side}², {order}" for side in (32, 1024) for order in ("random", "sorted")]
HOST_GRIDS = [
    *(Target(f"stencil {side}³", f"stencil {side}³ by ", 1.1) for side in (64, 250)),
    *(Target(f"Fortran heat step {side}²", f"Fortran heat step {side}² by ", 1.2) for side in (256, 2048)),
    Target("expression", "expression by "),
    *(Target(name, f"{name} by ", 1.2) for name in DEPOSITS),
    *(Target(f"{name}, repeatable", name) for name in DEPOSITS),
]
STEPS = [
    Target("Landau step, 100,000", "Landau step, 100,000 by JAX", 0.67),
    Target("Landau step, 100,000", "Landau step, 100,000 by hand"),
    Target("Landau step, 10,000,000", "Landau step, 10,000,000 by JAX", 0.4),
    Target("Landau step, 10,000,000", "Landau step, 10,000,000 by hand", 1.25),
    Target("expression", "expression by JAX", 0.65),
    Target("expression", "expression by CUB"),
    Target("stencil 512³", "stencil 512³ by JAX", 1),
    Target("stencil 512³", "stencil 512³ by hand", 1.1),
    *(Target(name, f"{name} by ") for name in DEPOSITS),
    *(Target(f"{name}, repeatable", name) for name in DEPOSITS),
    *(Target(f"matrix-free CG {side}", f"matrix-free CG {side} by ", 1) for side in (256, 2048)),
]
HOST_FIELDS = [
    target
    for size, _ in field_peers.grids(field_peers.HOST_SIDES)
    for target in (
        Target(f"periodic {size}", f"periodic {size} by ", 1),
        Target(f"walls {size}, FFT", f"walls {size} by SciPy", 1),
        Target(f"walls {size}, multigrid", f"walls {size} by PyAMG", 1 / 3),
    )
]
FIELDS = [
    *(Target(f"periodic {size}", f"periodic {size} by ", 1) for size in ("2048²", "256³")),
    Target("walls 2048², multigrid", "walls 2048² by CG", 1 / 60),
    Target("walls 256³, multigrid", "walls 256³ by CG"),
    *(Target(f"walls {size}, FFT", f"walls {size}, multigrid") for size in ("2048²", "256³")),
    Target("two-stream step", "two-stream step by JAX", 0.5),
    Target("two-stream step", "two-stream step by hand", 1.25),
]
CUDA_SOURCE = [
    *(Target(name, f"{name} by ", 2) for name in ("triad", "stencil", "push")),
    *(Target(f"sum with {way}", f"sum with {way} by ") for way in ("barriers", "shuffles", "BlockReduce")),
]
PYTHON = [
    Target(name, "region by scope-profiler")
    for name in ("region by name", "region kept in a variable", "pair inside Numba")
]
OPERATIONS = [Target(name, f"{name} by ", 0.6) for name in python.OPERATIONS]
GPU = [
    Target("small add", "small add by ", 1.15),
    Target("small add, tags on", "small add", 1.03),
    Target("small add, device times", "small add", 1.15),
    Target("small user's kernel", "small user's kernel by "),
    Target("small user's kernel, device times", "small user's kernel", 1.15),
    Target("small add, watching", "small add, before watching", 1.05),
    *USER_KERNELS,
    Target("add", "add by ", 1),
    Target("sum", "sum by ", 1),
    Target("sort, key_bits", "sort, key_bits by CUB"),
    Target("sort", "sort by CUB"),
    Target("sort, key_bits", "sort by PyTorch", 1 / 2),
    Target("sort", "sort by PyTorch", 1),
    Target("segment sum", "segment sum by ", 1),
    Target("segment sum, sorted", "segment sum, sorted by ", 1 / 2.5),
    Target("segment sum, sorted and planned", "segment sum, sorted by ", 1 / 2.5),
    Target("segment sum, planned", "segment sum by "),
    Target("compact", "compact by ", 1 / 1.5),
    Target("CG 256", "CG 256 by ", 1 / 20),
    Target("CG 2048", "CG 2048 by ", 1 / 2.5),
    Target("CG 256, tags on", "CG 256", 1.03),
    Target("CG 2048, tags on", "CG 2048", 1.03),
    Target("stencil product", "stencil product by ", 1),
    Target("uneven product", "uneven product by ", 1),
    Target("upload", "upload pinned", 1 / 0.65),
    Target("upload", "upload by "),
    Target("download", "download pinned"),
    Target("download", "download by "),
    Target("long kernel", "long kernel by ", 1.05),
    Target("long kernel, FERRY_NO_SYNC", "long kernel by "),
]


def program_rows(*command: object) -> list[Row]:
    environment = {**os.environ, "FERRY_OUTPUT": "none"}
    output = subprocess.run(
        list(map(str, command)), env=environment, check=True, text=True, stdout=subprocess.PIPE
    )
    fields = (line.split("\t") for line in output.stdout.splitlines())
    return [Row(name, *map(float, figures)) for name, *figures in fields]


def example_row(name: str, check: str, *command: object) -> Row:
    """The time of an example's step on the GPU. `check` is a key of its JSON."""
    environment = {**os.environ, "FERRY_BACKEND": "cuda"}
    runs = [
        json.loads(subprocess.check_output([*map(str, command), "--json"], env=environment)) for _ in range(7)
    ]
    low, median, high = statistics.quantiles((run["step_seconds"] for run in runs), n=4, method="inclusive")
    return Row(name, median, (high - low) / median, runs[0][check])


def peer_rows(*sources: Iterator[Row]) -> list[Row]:
    rows: list[Row] = []
    for source in sources:
        try:
            rows.extend(source)
        except ImportError as error:
            print(f"A peer is left out: {error}")
    return rows


def step_rows(build: Path) -> list[Row]:
    rows = program_rows(build / "bench/device_grids")
    for count in peers.PARTICLES:
        landau = (build / "examples/landau", "--particles", count, "--steps", peers.STEPS)
        rows.append(example_row(f"Landau step, {count:,}", "first_mode", *landau))
    for row in program_rows(build / "bench/landau_by_hand", peers.STEPS, *peers.PARTICLES):
        rows.append(replace(row, name=f"Landau step, {int(row.name):,} by hand").per(peers.STEPS))
    return rows + peer_rows(jax_peers.rows())


def gpu_field_rows(build: Path) -> list[Row]:
    cells, steps = field_peers.TWO_STREAM_CELLS, field_peers.TWO_STREAM_STEPS
    rows = program_rows(build / "bench/fields", "cuda", *field_peers.GPU_SIDES)
    rows.append(
        example_row(
            "two-stream step",
            "field_energy",
            build / "examples/two_stream",
            "--cells",
            cells,
            "--steps",
            steps,
        )
    )
    rows += [row.per(steps) for row in program_rows(build / "bench/two_stream_by_hand", cells, steps)]
    return rows + peer_rows(field_peers.cupy_rows(), field_peers.jax_rows())


def print_fields(title: str, rows: list[Row], targets: list[Target]) -> bool:
    agreed = print_table(title, rows, targets)
    print(
        "", *(f"{row.check:.0f} {row.name}" for row in rows if row.seconds == 0 and row.check > 1), sep="\n"
    )
    return agreed


def array_rows(
    build: Path, backend: str, length: int, grids: tuple[int, ...], *others: Callable[[Inputs], Iterator[Row]]
) -> list[Row]:
    numpy = importlib.import_module("numpy")
    random = numpy.random.default_rng(1)
    given = Inputs(
        random.random(length), random.integers(0, peers.CELLS, length), random.random(length) < 0.5, grids
    )
    with tempfile.TemporaryDirectory() as folder:
        for name in ("values", "keys", "mask"):
            numpy.save(Path(folder, name), getattr(given, name))
        rows = program_rows(build / "bench/arrays", backend, folder, peers.CELLS, *grids)
        if backend == "cuda":
            rows += program_rows(build / "bench/cub_sort", folder, peers.CELLS)
    return rows + peer_rows(*(other(given) for other in others))


def duration(row: Row, per: int) -> str:
    seconds = row.seconds / per
    scale, unit = next((s, u) for s, u in ((1, "s"), (1e-3, "ms"), (1e-6, "µs"), (0, "ns")) if seconds >= s)
    return f"{seconds / (scale or 1e-9):.3g} {unit} ±{row.spread:.0%}"


def results_agree(own: Row, other: Row) -> bool:
    """A row without a check has NaN, which agrees only with another such row."""
    return (math.isnan(own.check) and math.isnan(other.check)) or math.isclose(
        own.check, other.check, rel_tol=1e-6
    )


def print_table(title: str, rows: list[Row], targets: Iterable[Target], per: int = 1) -> bool:
    """Returns whether all results agreed."""
    print(f"\n{title}\n\n| work | Ferry | baseline | its time | ratio | target | |\n|{' --- |' * 7}")
    agreed = True
    for target in targets:
        own = next((row for row in rows if row.name == target.row), None)
        prefix = target.baseline if " by " in target.baseline else None
        others = [
            row for row in rows if row.name == target.baseline or (prefix and row.name.startswith(prefix))
        ]
        if not own or not others:
            print(f"| {target.row} | not measured | | | | | |")
            continue
        best = min(others, key=lambda row: row.seconds)
        ratio = own.seconds / best.seconds
        verdict = "" if target.most is None else "met" if round(ratio, 3) <= target.most else "missed"
        if not all(results_agree(own, row) for row in others):
            verdict, agreed = f"WRONG RESULT: {own.check} and {best.check}", False
        goal = "" if target.most is None else f"≤ {target.most:.3g}"
        baseline = best.name.rpartition(" by ")[2]
        cells = (own.name, duration(own, per), baseline, duration(best, per), f"{ratio:.3f}", goal, verdict)
        print(f"| {' | '.join(cells)} |")
    return agreed


def main(build: Path, parts: list[str]) -> int:
    info = subprocess.run([build / "ferry", "info"], check=True, text=True, stdout=subprocess.PIPE).stdout
    print(info)
    agreed = True
    if "profiler" in parts:
        rows = program_rows(build / "bench/profiler") + program_rows(build / "bench/ledger")
        rows += program_rows("env", "FERRY_TRACE=/dev/null", build / "bench/profiler")
        agreed &= print_table("Profiler", rows, PROFILER, per=100_000)
    if "host" in parts:
        rows = array_rows(build, "host", 1 << 24, (256, 1024), peers.numpy_rows)
        agreed &= print_table("Host", rows + program_rows(build / "bench/kernels"), HOST)
        rows = program_rows(build / "bench/grids")
        rows += program_rows(build / "bench/heat") if (build / "bench/heat").exists() else []
        agreed &= print_table("Grids on the host", rows, HOST_GRIDS)
        rows = program_rows(build / "bench/fields", "host", *field_peers.HOST_SIDES)
        agreed &= print_fields(
            "Field solves on the host", rows + peer_rows(field_peers.host_rows()), HOST_FIELDS
        )
    if "sim" in parts:
        rows = program_rows(build / "bench/cuda_source") if (build / "bench/cuda_source").exists() else []
        agreed &= print_table("CUDA source on sim", rows, CUDA_SOURCE)
    if "python" in parts:
        agreed &= print_table("Python, tags off", list(python.rows()), PYTHON, per=python.PAIRS)
    if "scale" in parts:
        scale.print_table(build)
    if "cuda:0" not in info:
        if {"gpu", "steps", "fields", "nsys"} & set(parts):
            print("\nGPU: skipped, since no device answers")
        return 0 if agreed else 1
    if "python" in parts:
        agreed &= print_table("Small operations from Python", peer_rows(python.operation_rows()), OPERATIONS)
    if "gpu" in parts:
        rows = program_rows(build / "bench/device")
        rows += array_rows(build, "cuda", 1 << 26, (256, 2048), peers.cupy_rows, peers.torch_rows)
        agreed &= print_table("GPU", rows, GPU)
    if "steps" in parts:
        agreed &= print_table("Kernels and whole steps on the GPU", step_rows(build), STEPS)
    if "fields" in parts:
        agreed &= print_fields("Field solves on the GPU", gpu_field_rows(build), FIELDS)
    if "nsys" in parts:
        nsys.print_table(build, peers.PARTICLES)
    return 0 if agreed else 1


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    sys.exit(
        main(
            Path(sys.argv[1]).resolve(),
            sys.argv[2:] or ["profiler", "host", "sim", "python", "scale", "gpu", "steps", "fields", "nsys"],
        )
    )

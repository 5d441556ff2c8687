"""Ferry's device times beside those of Nsight Systems, for the same launches of the Landau example."""

import csv
import json
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

KERNELS = ("load", "solve_field", "push")


def device_times(build: Path, particles: int) -> Iterator[tuple[str, float, float]]:
    """A kernel's name, and its mean nanoseconds by Ferry and by nsys."""
    with tempfile.TemporaryDirectory() as folder:
        saved, seen = Path(folder, "run.json"), Path(folder, "seen.nsys-rep")
        run = f"run -o none --backend cuda --device-time --save {saved} --".split()
        landau = [str(build / "examples/landau"), "--particles", str(particles)]
        profile = [
            "nsys",
            "profile",
            "-t",
            "cuda",
            "--cuda-graph-trace=node",
            "-o",
            str(seen),
            str(build / "ferry"),
            *run,
            *landau,
        ]
        subprocess.run(profile, check=True, stdout=subprocess.DEVNULL)
        stats = ["nsys", "stats", "-q", "-f", "csv", "-r", "cuda_gpu_kern_sum", str(seen)]
        theirs = list(csv.DictReader(subprocess.check_output(stats, text=True).strip().splitlines()))
        regions = json.loads(saved.read_text())["regions"]
    for name in KERNELS:
        own = [row for row in regions if row["path"][-1] == f"ferry.kernel.{name}"]
        seen_rows = [row for row in theirs if f"ferry_kernel_{name}" in row["Name"]]
        total = sum(float(row["Total Time (ns)"]) for row in seen_rows)
        calls = sum(int(row["Instances"]) for row in seen_rows)
        yield name, sum(row["device_ns"] for row in own) / calls, total / calls


def print_table(build: Path, counts: tuple[int, ...]) -> None:
    if not shutil.which("nsys"):
        print("\nDevice times: skipped, since nsys is not on PATH")
        return
    print("\nDevice times\n\n| kernel | particles | Ferry | nsys | difference | within 5% or 2 µs |")
    print(f"|{' --- |' * 6}")
    for particles in counts:
        for name, own, theirs in device_times(build, particles):
            verdict = "met" if abs(own - theirs) <= max(2000, theirs / 20) else "missed"
            times = f"{own / 1000:.2f} µs | {theirs / 1000:.2f} µs | {(own - theirs) / 1000:+.2f} µs"
            print(f"| {name} | {particles:,} | {times} | {verdict} |")

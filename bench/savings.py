#!/usr/bin/env python3
"""Compare a report's cost of each mistake in bench/mistakes.cu with what removing it saves, on a GPU.

Usage: bench/savings.py BUILD_FOLDER [PROGRAM...]
"""

import json
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

RUNS = 3  # of each program, alone and watched; a figure is their median
TARGET = (0.85, 1.15)


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def medians(runs: list[dict[str, float]]) -> dict[str, float]:
    return {name: statistics.median(run[name] for run in runs) for name in runs[0]}


def saved_ms(build: Path, program: str) -> dict[str, float]:
    lines = output_of(build / "bench/mistakes", program, "1").splitlines()
    return {name: float(ms) for name, ms in map(str.split, lines)}


def reported_ms(build: Path, program: str, mistakes: list[str]) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "run.json")
        output_of(
            build / "ferry", "run", "-o", "none", "--save", path, "--", build / "bench/mistakes", program, "1"
        )
        profile = json.loads(path.read_text())
    rows = profile["transfers"] + profile["allocations"]
    return {
        name: sum(row.get("lost_ns", 0) for row in rows if name in row["function"]) / 1e6 for name in mistakes
    }


def main() -> None:
    build = Path(sys.argv[1]).resolve()
    ratios = []
    for program in sys.argv[2:] or output_of(build / "bench/mistakes").split():
        saved = medians([saved_ms(build, program) for _ in range(RUNS)])
        print(f"{program} takes {saved.pop('none'):.1f} ms, to which each mistake adds:")
        costs = medians([reported_ms(build, program, list(saved)) for _ in range(RUNS)])
        for mistake, reported in costs.items():
            ratios.append(reported / saved[mistake])
            print(f"  {mistake:18} {saved[mistake]:6.2f} ms, reported {reported:6.2f} ms: {ratios[-1]:.2f}")
    within = sum(TARGET[0] <= ratio <= TARGET[1] for ratio in ratios)
    print(f"{within} of {len(ratios)} ratios are from {TARGET[0]} to {TARGET[1]}.")
    print(f"Median {statistics.median(ratios):.2f}, least {min(ratios):.2f}, most {max(ratios):.2f}.")


if __name__ == "__main__":
    main()

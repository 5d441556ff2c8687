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

ROUNDS = 3
TARGET = (0.85, 1.15)


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def saved_ms(build: Path, program: str) -> dict[str, float]:
    lines = output_of(build / "bench/mistakes", program, str(ROUNDS)).splitlines()
    return {name: float(ms) for name, ms in map(str.split, lines)}


def reported_ms(build: Path, program: str, mistakes: list[str]) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "run.json")
        output_of(build / "ferry", "run", "-o", "none", "--save", path, "--", build / "bench/mistakes", program, "1")
        profile = json.loads(path.read_text())
    rows = profile["transfers"] + profile["allocations"]
    return {name: sum(row.get("lost_ns", 0) for row in rows if name in row["function"]) / 1e6 for name in mistakes}


def main() -> None:
    build = Path(sys.argv[1]).resolve()
    ratios = []
    for program in sys.argv[2:] or output_of(build / "bench/mistakes").split():
        saved = saved_ms(build, program)
        print(f"{program} takes {saved.pop('none'):.1f} ms without a mistake.")
        for mistake, reported in reported_ms(build, program, list(saved)).items():
            ratios.append(reported / saved[mistake])
            print(f"  {mistake:18} saves {saved[mistake]:6.2f} ms, reported {reported:6.2f} ms: {ratios[-1]:.2f}", flush=True)
    within = sum(TARGET[0] <= ratio <= TARGET[1] for ratio in ratios)
    print(f"{within} of {len(ratios)} ratios are from {TARGET[0]} to {TARGET[1]}.")
    print(f"The median is {statistics.median(ratios):.2f}, the least {min(ratios):.2f} and the most {max(ratios):.2f}.")


if __name__ == "__main__":
    main()

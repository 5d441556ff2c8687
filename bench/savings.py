#!/usr/bin/env python3
"""Compare a report's cost of each mistake in bench/mistakes.cu with what removing it saves, on a GPU.

Usage: bench/savings.py BUILD_FOLDER
"""

import csv
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

MISTAKES = ("scalar", "wait", "upload", "tiny", "field", "async")
RUNS = 3


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def loop_ms(build: Path, mistake: str) -> float:
    return statistics.median(float(output_of(build / "bench/mistakes", mistake)) for _ in range(RUNS))


def first_finding(build: Path, mistake: str) -> dict[str, str]:
    with tempfile.TemporaryDirectory() as folder:
        profile = Path(folder, "run.json")
        output_of(build / "ferry", "run", "--save", profile, "--", build / "bench/mistakes", mistake)
        table = output_of(build / "ferry", "report", "--csv", "--show", "findings", profile)
    return next(csv.DictReader(table.splitlines()))


def main() -> None:
    build = Path(sys.argv[1]).resolve()
    clean = loop_ms(build, "none")
    print(f"The loop takes {clean:.1f} ms without a mistake.")
    print(f"{'mistake':8} {'saved':>9} {'reported':>9} {'ratio':>6}  finding")
    for mistake in MISTAKES:
        saved, found = loop_ms(build, mistake) - clean, first_finding(build, mistake)
        reported = int(found["ns"]) / 1e6
        print(f"{mistake:8} {saved:6.1f} ms {reported:6.1f} ms {reported / saved:6.2f}  {found['finding']}")


if __name__ == "__main__":
    main()

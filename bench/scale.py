"""Measures how profiling, reporting and sim scale in time and memory: each job runs at sizes 10x apart."""

import json
import shutil
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path

Command = list[str | Path]


def cost(command: Command, folder: Path) -> str:
    """Wall time, and the peak resident memory of the largest process."""
    timed: Command = ["time", "--format=%e %M", "--output=cost", *command]
    subprocess.run(timed, cwd=folder, check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    seconds, kibibytes = (folder / "cost").read_text().split()
    return f"{seconds} s, {int(kibibytes) / 1024:.0f} MiB"


def print_table(build: Path) -> None:
    if not shutil.which("time"):
        print("\nScale: skipped, since GNU time is not installed")
        return
    ferry, regions = build / "ferry", build / "bench/regions"

    def calls(size: int) -> Command:
        return [ferry, "run", "--trace", "/dev/null", "--", regions, str(size), "1"]

    def names(size: int) -> Command:
        return [ferry, "run", "--save", "run.json", "--", regions, str(size), str(size)]

    def html(size: int) -> Command:
        cost(names(size), folder)
        return [ferry, "report", "run.json", "--html", "-o", "run.html"]

    def page(size: int) -> Command:
        cost(html(size), folder)
        return ["chromium", "--headless", "--no-sandbox", "--disable-gpu", "--dump-dom", folder / "run.html"]

    def ranks(size: int) -> Command:
        cost(names(100), folder)
        profile = json.loads((folder / "run.json").read_text())
        for rank in range(size):
            (folder / f"{rank}.json").write_text(json.dumps(profile | {"rank": rank, "ranks": size}))
        return [ferry, "report", *(f"{rank}.json" for rank in range(size))]

    def on_sim(job: str) -> Callable[[int], Command]:
        return lambda size: [build / "bench/sim", job, str(size)]

    jobs: list[tuple[str, int, Callable[[int], Command]]] = [
        ("calls of a region, traced", 10**8, calls),
        ("names, run and saved", 10**5, names),
        ("names, written as a page", 10**5, html),
        ("ranks of 100 regions, merged", 4096, ranks),
        ("MiB on `sim`, in small pages, beside 100,000 waits after a fork", 1024, on_sim("waits")),
        ("arrays on `sim`, made and released in random order", 400_000, on_sim("arrays")),
    ]
    if shutil.which("chromium"):
        jobs.append(("names, in a page that Chromium starts and draws", 10**5, page))
    print("\nScale\n\n| job | size | at a tenth of it | at that size |\n| --- | --- | --- | --- |")
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        for name, size, prepare in jobs:
            tenth = cost(prepare(size // 10), folder)
            print(f"| {name} | {size:,} | {tenth} | {cost(prepare(size), folder)} |")

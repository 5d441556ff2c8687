"""Record a budget for each generated simulation, and check commits to it against that budget.

    PYTHONPATH=tests/profile python3 -m commits --seed 1 --cases 1000

It counts false alarms, misses, and failures that annotate anything but the line that the commit
added. `ferry` and the compilers come from the path. The folder of each wrong case is kept."""

import argparse
import os
import re
import shlex
import shutil
import subprocess
import sys
from collections import Counter
from copy import deepcopy
from pathlib import Path
from random import Random

from .changes import BAD, HARMLESS, NEUTRAL, Change
from .program import Program, Writer
from .simulations import draw_program

HERE = Path(__file__).resolve().parent
COMMITS_FOR_EACH_PROGRAM = 10
EXIT_CHECK_FAILED = 3


def apply_one_of(changes: list[Change], program: Program, draw: Random) -> str:
    while not (change := draw.choice(changes))(program, draw):
        continue
    return change.__name__


def make_commit(program: Program, draw: Random, is_bad: bool) -> list[str]:
    """A commit often does two things."""
    names = [apply_one_of(NEUTRAL if is_bad else HARMLESS, program, draw)] if draw.random() < 0.5 else []
    return [*names, apply_one_of(BAD if is_bad else HARMLESS, program, draw)]


def build_and_run(program: Program, folder: Path, flags: list[str]) -> tuple[int, str, set[int]]:
    """The exit status, what Ferry printed, and the lines that it may name."""
    writer = Writer(program)
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "simulation.c").write_text(writer.source())
    compiler = [
        *shlex.split(os.environ.get("CC", "cc")),
        "-g",
        "-w",
        "-pipe",
        program.optimisation,
        f"-I{HERE}",
    ]
    subprocess.run(
        [*compiler, "-shared", "-fPIC", "-nostdlib", "-o", "simulation.so", "simulation.c"],
        cwd=folder,
        check=True,
    )
    command = [
        "ferry",
        "run",
        "-o",
        "none",
        *flags,
        "--",
        "../../driver",
        "./simulation.so",
        str(program.steps),
    ]
    (folder / "command").write_text(shlex.join(command) + "\n")
    as_action = {
        "GITHUB_ACTIONS": "true",
        "GITHUB_WORKSPACE": str(folder.resolve()),
        "GITHUB_STEP_SUMMARY": os.devnull,
    }
    ended = subprocess.run(
        command, cwd=folder, env=os.environ | as_action, stderr=subprocess.PIPE, text=True, check=False
    )
    (folder / "log").write_text(ended.stderr)
    return ended.returncode, ended.stderr, writer.lines_to_blame()


def judge(is_bad: bool, status: int, printed: str, expected: set[int]) -> str:
    if status not in (0, EXIT_CHECK_FAILED):
        return "crash"
    if (status == EXIT_CHECK_FAILED) != is_bad:
        return "miss" if is_bad else "false alarm"
    annotated = re.findall(r"^::error file=([^,]*),line=(\d+)", printed, re.MULTILINE)
    right = [file == "simulation.c" and int(line) in expected for file, line in annotated]
    return "right" if right == ([True] if expected else []) else "wrong line"


def try_program(folder: Path, seed: str, has_regions: bool, commits: int) -> Counter[str]:
    results: Counter[str] = Counter()
    before = draw_program(Random(seed), has_regions)
    status, printed, _ = build_and_run(before, folder / "before", ["--write-budget", "../step.budget"])
    if status != 0:
        sys.exit(f"{folder}: recording failed:\n{printed}")
    for number in range(commits):
        after, is_bad = deepcopy(before), number % 2 == 1
        names = make_commit(after, Random(f"{seed} {number}"), is_bad)
        result = judge(is_bad, *build_and_run(after, folder / str(number), ["--budget", "../step.budget"]))
        results[result] += 1
        if result == "right":
            shutil.rmtree(folder / str(number))
        else:
            print(f"{folder / str(number)}: {result}: {', '.join(names)}", flush=True)
    if results["right"] == commits:
        shutil.rmtree(folder)
    return results


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--cases", type=int, default=100)
    parser.add_argument("--folder", type=Path, default=Path("commits"), help="where the programs are built")
    parser.add_argument("--nvcc", default="ferry-nvcc", help="the CUDA compiler, with its flags")
    given = parser.parse_args()
    given.folder.mkdir(parents=True, exist_ok=True)
    flags = [
        "-g",
        "-cudart",
        "shared",
        "-Xlinker",
        "--export-dynamic",
        "-ldl",
        "-o",
        str(given.folder / "driver"),
    ]
    subprocess.run([*shlex.split(given.nvcc), str(HERE / "driver.cu"), *flags], check=True)
    results: Counter[str] = Counter()
    for number, done in enumerate(range(0, given.cases, COMMITS_FOR_EACH_PROGRAM)):
        commits = min(COMMITS_FOR_EACH_PROGRAM, given.cases - done)
        name = f"{given.seed}-{number}"
        results += try_program(given.folder / name, name, number % 2 == 1, commits)
    print(
        ", ".join(
            f"{result}: {results[result]}"
            for result in ("right", "false alarm", "miss", "wrong line", "crash")
        )
    )
    return results["right"] != given.cases


if __name__ == "__main__":
    sys.exit(main())

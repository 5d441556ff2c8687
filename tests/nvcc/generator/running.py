"""Building cases with a compiler, and running each under `ferry run`."""

import json
import re
import shlex
import subprocess
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .answers import Answer
from .cases import Case, into_programs, write_program

# These say nothing of a difference: a GPU's run has the first too, and no case has a race.
IRRELEVANT_FINDINGS = ("failed_call", "race", "stream_race", "lifetime_race", "uncertain_order")


@dataclass(frozen=True)
class Settings:
    compiler: str
    folder: Path
    jobs: int
    seconds: float  # for one process
    runs_twice: bool
    shares_processes: bool


@dataclass(frozen=True)
class Program:
    folder: Path
    cases: list[Case]
    complaint: str | None  # the compiler's, if it failed


def build(settings: Settings, cases: list[Case]) -> list[Program]:
    """If the cases do not compile together, each half is tried alone."""
    folder = settings.folder / f"{cases[0].name}+{len(cases) - 1}"
    files = write_program(folder, cases)
    flags = f"-std=c++17 -arch=sm_90 -g -w {cases[0].source.flags} -o program"
    command = [*shlex.split(settings.compiler), *flags.split(), *files]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    if done.returncode == 0:
        return [Program(folder, cases, None)]
    if len(cases) == 1:
        print(f"{cases[0].name} does not compile:\n{done.stderr[:1000]}", file=sys.stderr)
        return [Program(folder, cases, done.stderr)]
    return build(settings, cases[: len(cases) // 2]) + build(settings, cases[len(cases) // 2 :])


def execute(settings: Settings, folder: Path, command: list[str]) -> tuple[int | None, str, str]:
    """The exit status, and what was printed to stdout and to stderr."""
    limited = ["timeout", "--kill-after=2", str(settings.seconds), *command]
    done = subprocess.run(limited, cwd=folder, capture_output=True, text=True, errors="replace")
    return None if done.returncode in (124, 137, -9) else done.returncode, done.stdout, done.stderr


def outputs_by_case(printed: str) -> dict[str, list[str]]:
    parts = [part.splitlines() for part in re.split(r"^== ", printed, flags=re.MULTILINE)[1:]]
    return {part[0]: part[1:] for part in parts}


def findings_in(case: Case, messages: list[str]) -> dict[str, str]:
    pattern = rf"{case.name}\.cuh[:(](\d+)"
    return {line: message[:300] for message in messages for line in re.findall(pattern, message)}


def ledger_of(case: Case, rows: list[dict[str, Any]]) -> dict[str, list[int]]:
    """Transfers outside the case's own file have the line 0. The migrations of managed memory are left out,
    since they are the choice of a GPU's driver. So is pinned traffic, which a GPU does not see."""
    ledger: dict[str, list[int]] = {}
    for row in rows:
        if row["reason"] not in ("managed", "pinned"):
            line = row["line"] if row.get("file", "").endswith(f"{case.name}.cuh") else 0
            sums = ledger.setdefault(f"{line}: {row['kind']}", [0, 0])
            sums[0] += row["count"]
            sums[1] += row["bytes"]
    return ledger


def observe(settings: Settings, program: Program, cases: list[Case]) -> list[Answer]:
    """Run the cases in one process."""
    saved = program.folder / f"{cases[0].name}.json"
    saved.unlink(missing_ok=True)
    command = ["ferry", "run", "-o", "none", "--save", saved.name, "--", "./program"]
    status, printed, complaints = execute(settings, program.folder, command + [case.name for case in cases])
    profile = json.loads(saved.read_text()) if saved.exists() else {}
    messages = [e["message"] for e in profile.get("errors", []) if e["kind"] not in IRRELEVANT_FINDINGS]
    if status != 0:
        messages += complaints.splitlines()
    faults = [e["message"] for e in profile.get("errors", []) if e["kind"] == "device_fault"]
    outputs, answers = outputs_by_case(printed), []
    for case in cases:
        rows = [row for row in profile.get("transfers", []) if len(cases) == 1 or case.name in row["path"]]
        ledger, findings = ledger_of(case, rows), findings_in(case, messages)
        if faults:  # Ferry then says that its counts are incomplete
            findings["ledger"] = faults[0]
        answers.append(Answer(case.name, case.digest, status, outputs.get(case.name, []), ledger, findings))
    return answers


def run_together(settings: Settings, program: Program, cases: list[Case]) -> list[Answer]:
    """If cases fail together, each runs alone. A second run has them in the opposite order."""
    if program.complaint is not None:
        lines = program.complaint.splitlines()
        return [Answer(case.name, case.digest, findings=findings_in(case, lines)) for case in cases]
    answers = observe(settings, program, cases)
    if answers[0].status != 0 and len(cases) > 1:
        return [answer for case in cases for answer in run_together(settings, program, [case])]
    if settings.runs_twice:
        command = ["./program", *(case.name for case in reversed(cases))]
        again = outputs_by_case(execute(settings, program.folder, command)[1])
        for answer in answers:
            answer.is_repeatable = again.get(answer.case) == answer.output
    return answers


def processes_for(settings: Settings, cases: list[Case]) -> list[list[Case]]:
    if settings.shares_processes and not any(case.source.needs_own_process for case in cases):
        return [cases]
    return [[case] for case in cases]


def run_cases(settings: Settings, cases: list[Case]) -> Iterator[Answer]:
    with ThreadPoolExecutor(settings.jobs) as compilers, ThreadPoolExecutor(settings.jobs) as runners:
        builds = [compilers.submit(build, settings, group) for group in into_programs(cases)]
        runs = [
            runners.submit(run_together, settings, program, together)
            for built in as_completed(builds)
            for program in built.result()
            for together in processes_for(settings, program.cases)
        ]
        for run in as_completed(runs):
            yield from run.result()

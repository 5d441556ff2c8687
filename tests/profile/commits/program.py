"""A simulation as a tree of statements, and its source in C."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field


@dataclass(eq=False)
class Statement:
    """One line, or a line that opens a block. What the fields mean depends on `kind`: see Writer.text_of."""

    kind: str
    number: int = 0  # a kernel, a size, or how often
    phase: int = 0
    name: str = ""  # a function, a region, or a copy's direction
    style: str = ""  # how a copy is made
    body: list[Statement] = field(default_factory=list)
    is_blamed: bool = False  # a failure must name this line first


@dataclass
class Program:
    functions: dict[str, list[Statement]]  # `simulate` is the entry
    steps: int
    optimisation: str = "-O0"
    padding: int = 0  # comment lines before each function
    wrapper: str = "transfer"


# These have their one statement on their own line.
CONDITIONS = {"every", "first", "irregular"}
BLOCKS = {"loop", "phase", "repeat", "solve", "subcycle"}
TRANSFERS = {"copy", "wait"}


def walk(body: list[Statement]) -> Iterator[tuple[list[Statement], Statement]]:
    """Each statement, with the list that holds it."""
    for statement in body:
        yield body, statement
        yield from walk(statement.body)


def reachable(program: Program, body: list[Statement]) -> Iterator[tuple[list[Statement], Statement]]:
    """The same, and on through the functions that are called."""
    for holder, statement in walk(body):
        yield holder, statement
        if statement.kind in ("call", "thread", "recurse"):
            yield from reachable(program, program.functions[statement.name])


class Writer:
    def __init__(self, program: Program):
        self.program = program
        self.lines: list[str] = []
        self.blamed: list[int] = []

    def copy_text(self, copy: Statement) -> str:
        kind, size = copy.name, copy.number
        ends = "device, host" if kind == "UPLOAD" else "host, device"
        return {
            "direct": f"cudaMemcpy({ends}, {size}, {kind});",
            "async": f"cudaMemcpyAsync({ends}, {size}, {kind}, 0), cudaStreamSynchronize(0);",
            "wrapper": f"{self.program.wrapper}({kind}, {size});",
            "checked": f"checked_{self.program.wrapper}({kind}, {size});",
            "framework": f"framework_copy({kind}, {size});",
        }[copy.style]

    def text_of(self, it: Statement, depth: int) -> str:
        if it.kind == "copy":
            return self.copy_text(it)
        i, n = f"i{depth}", it.number
        inner = self.text_of(it.body[0], depth) if it.kind in CONDITIONS else ""
        return {
            "launch": f"launch({n});",
            "wait": "cudaDeviceSynchronize();",
            "poll": "while (cudaStreamQuery(0)) continue;",
            "allocate": f"{{ void *p; cudaMalloc(&p, {n}); }}",
            "call": f"{it.name}();",
            "thread": f"on_a_thread(run_{it.name});",
            "recurse": f"levels_of_{it.name}({n});",
            "give_up": "if (steps) return;",
            "begin": f'begin_region("{it.name}");',
            "end": "end_region();",
            "every": f"if (now % {n} == {it.phase}) {inner}",
            "first": f"if (now < {n}) {inner}",
            "irregular": f"if (now * now % 11 == 3 || now % 13 == 1) {inner}",
            "loop": "for (now = 0; now < steps; now++) {",
            "phase": f"for (now = 0; now < {n}; now++) {{",
            "repeat": f"for (int {i} = 0; {i} < {n}; {i}++) {{",
            "solve": f"for (int {i} = 0; {i} < {n} + now * 7 % 5; {i}++) {{",
            "subcycle": f"for (int {i} = 0; {i} < {n} + now / 3 % 2; {i}++) {{",
        }[it.kind]

    def add_body(self, body: list[Statement], depth: int) -> None:
        for it in body:
            self.lines.append("    " * depth + self.text_of(it, depth))
            if it.is_blamed or (it.kind in CONDITIONS and it.body[0].is_blamed):
                self.blamed.append(len(self.lines))
            if it.kind in BLOCKS:
                self.add_body(it.body, depth + 1)
                self.lines.append("    " * depth + "}")

    def add_helpers(self) -> None:
        program, wrapper = self.program, self.program.wrapper
        self.lines += ['#include "framework.h"', "static volatile int now;"]
        self.lines += [f"static void {name}(void);" for name in program.functions if name != "simulate"]
        self.lines += [f"static void {wrapper}(int kind, unsigned long bytes)", "{"]
        self.lines += [
            "    cudaMemcpy(kind == UPLOAD ? device : host, kind == UPLOAD ? host : device, bytes, kind);",
            "}",
        ]
        self.lines += [f"static void checked_{wrapper}(int kind, unsigned long bytes)", "{"]
        self.lines += [f"    if (bytes > 0) {wrapper}(kind, bytes);", "}"]
        used = {(it.kind, it.name) for body in program.functions.values() for _, it in walk(body)}
        for kind, name in sorted(used):
            if kind == "thread":
                self.lines += [
                    f"static void *run_{name}(void *unused)",
                    "{",
                    f"    {name}();",
                    "    return unused;",
                    "}",
                ]
            if kind == "recurse":
                self.lines += [f"static void levels_of_{name}(int level)", "{", f"    {name}();"]
                self.lines += [
                    f"    for (int i = 0; level > 0 && i < 2; i++) levels_of_{name}(level - 1);",
                    "}",
                ]

    def source(self) -> str:
        self.add_helpers()
        for name, body in self.program.functions.items():
            self.lines += [f"/* About {name}, line {i}. */" for i in range(self.program.padding)]
            self.lines += [
                "void simulate(int steps)" if name == "simulate" else f"static void {name}(void)",
                "{",
            ]
            self.add_body(body, 1)
            self.lines.append("}")
        return "\n".join(self.lines) + "\n"

    def lines_to_blame(self) -> set[int]:
        """Nobody can tell which of two equal lines next to each other is the new one."""
        found = set(self.blamed)
        for line in self.blamed:
            for direction in (-1, 1):
                other = line + direction
                while self.lines[other - 1] == self.lines[line - 1]:
                    found.add(other)
                    other += direction
        return found

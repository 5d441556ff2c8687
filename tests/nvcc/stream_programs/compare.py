"""Draw programs of streams, events, graphs and host accesses, and hold sim's findings to those of model.py.

    python3 compare.py INTERPRETER SEED COUNT

INTERPRETER is interpreter.cu as ferry-nvcc builds it. It exits with 1 if any program disagrees.
"""

import json
import random
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from model import CAPTURED, CELLS, LEGACY, STREAMS, WAITS, Call, Order

SLOTS, FIRST_LINE, EVENTS = 20, 1000, 3


def draw_cells(draw: random.Random, kind: int, count: int) -> range:
    first = kind * CELLS + draw.randrange(CELLS - count + 1)
    return range(first, first + count)


def draw_work(draw: random.Random, kinds: int, stream: int) -> Call:
    name, count = draw.choice(["kernel", "kernel", "set", "copy"]), draw.randint(1, 2)
    to, source = draw.randrange(kinds), draw.randrange(kinds)
    if name == "copy" and to and source:  # between two buffers of the host it would block
        source = 0
    written, read = draw_cells(draw, to, count), draw_cells(draw, source, count)
    if name == "copy" and set(written) & set(read):
        name = "kernel"
    return Call(0, name, stream, written=written, read=range(0) if name == "set" else read)


def draw_graph(draw: random.Random, kinds: int, stream: int) -> list[Call]:
    nodes = [draw_work(draw, kinds, draw.choice(CAPTURED)) for _ in range(draw.randint(2, 3))]
    if draw.random() < 0.5:
        later, earlier = draw.sample(CAPTURED, 2)
        nodes.insert(draw.randrange(1, len(nodes)), Call(0, "edge", later, earlier))
    return [Call(0, "begin"), *nodes, Call(0, "launch", stream)]


def draw_calls(draw: random.Random, kinds: int, streams: list[int]) -> list[Call]:
    stream, event = draw.choice(streams), draw.randrange(EVENTS)
    name = draw.choices(
        ["work", "graph", "host", "fetch", "record", "follow", *WAITS],
        [16, 1, 4 * (kinds > 1), 1, 4, 4, 5, 2, 2],
    )[0]
    if name == "work":
        return [draw_work(draw, kinds, stream)]
    if name == "graph":
        return draw_graph(draw, kinds, stream)
    if name == "host":
        cells = draw_cells(draw, draw.randrange(1, kinds), 1)
        return [Call(0, name, written=cells) if draw.random() < 0.5 else Call(0, name, read=cells)]
    if name == "fetch":
        return [Call(0, name, LEGACY, read=draw_cells(draw, 0, 1))]
    return [Call(0, name, stream, event)]


def draw_program(draw: random.Random) -> tuple[int, list[Call]]:
    """A loop. Half of the programs have no race, and most of the others few."""
    kinds, steps, slips = draw.randint(1, 3), draw.randint(1, 3), draw.choice([0, 0, 1, 4])
    streams = draw.sample(range(STREAMS), draw.randint(2, STREAMS))
    body: list[Call] = []
    for _ in range(10 * SLOTS):
        added = [replace(call, slot=len(body) + i) for i, call in enumerate(draw_calls(draw, kinds, streams))]
        has_more_races = len(Order((body + added) * steps).races()) > len(Order(body * steps).races())
        if len(body + added) <= SLOTS and (slips or not has_more_races):
            body += added
            slips -= has_more_races
        if len(body) == SLOTS:
            break
    return kinds, body * steps


def as_input(kinds: int, calls: list[Call]) -> str:
    rows = [
        (c.slot, c.name, c.stream, c.other, c.written.start, len(c.written), c.read.start, len(c.read))
        for c in calls
    ]
    return "".join(" ".join(map(str, row)) + "\n" for row in [(kinds,), *rows])


def run(interpreter: str, source: str) -> Any:
    with tempfile.TemporaryDirectory() as folder:
        command = ["ferry", "run", "-o", "none", "--save", f"{folder}/run.json", "--", interpreter]
        subprocess.run(command, input=source, text=True, check=True, timeout=60)
        with open(f"{folder}/run.json") as saved:
            return json.load(saved)


def compare_races(calls: list[Call], profile: Any) -> Iterator[str]:
    """Sim names only true races. It names each call that races with earlier ones, with one of those."""
    races = {(calls[earlier].slot, calls[later].slot) for earlier, later in Order(calls).races()}
    errors = profile.get("errors", [])
    named = {(error["other"]["line"] - FIRST_LINE, error["line"] - FIRST_LINE) for error in errors}
    for pair in named:
        if pair not in races and pair[::-1] not in races:
            yield f"the slots {pair} do not race"
    for earlier, later in races:
        is_hidden = any(call.slot == later and call.name == "host" for call in calls) and named
        if not is_hidden and not any(later in pair for pair in named):
            yield f"the race of the slots {earlier} and {later} was missed"


def compare_waits(calls: list[Call], profile: Any) -> Iterator[str]:
    """The needless waits can all go. Without races no other can, unless it serves the host's memory."""
    verdicts = {wait["line"] - FIRST_LINE: wait["verdict"] for wait in profile.get("waits", [])}
    needless = frozenset(slot for slot, verdict in verdicts.items() if verdict == "needless")
    order = Order(calls)
    if set(verdicts) != set(order.covered):
        yield f"the slots with waits are not {sorted(verdicts)}"
    if Order(calls, needless).races() != order.races():
        yield f"the waits of the slots {sorted(needless)} cannot go"
    for slot in set(order.covered) - needless:
        serves_host = any(calls[index].touches_host() for index in order.covered[slot])
        if not (serves_host or order.races() or Order(calls, needless | {slot}).races()):
            yield f"the wait of slot {slot} can go too"


def main(interpreter: str, seed: int, count: int) -> int:
    seen: Counter[str] = Counter()
    for number in range(count):
        kinds, calls = draw_program(random.Random(f"{seed} {number}"))
        profile = run(interpreter, as_input(kinds, calls))
        differences = [*compare_races(calls, profile), *compare_waits(calls, profile)]
        if differences:
            print(f"program {number}:", *differences, as_input(kinds, calls), sep="\n")
        seen.update(["racy" if Order(calls).races() else "clean", "differ" if differences else "agree"])
        seen.update(wait["verdict"] for wait in profile.get("waits", []))
    print(", ".join(f"{number} {name}" for name, number in sorted(seen.items())))
    return seen["differ"] > 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1], int(sys.argv[2]), int(sys.argv[3])))

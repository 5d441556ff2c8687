"""A reference for races and needless waits: a graph of every call, with CUDA's rules as its edges.

It has no clocks and no history. Each node just keeps the set of all the nodes before it.
"""

from dataclasses import dataclass

CELLS = 6  # in each of device, pinned and managed memory
LEGACY, BLOCKING, STREAMS = 0, (1, 2), 5
CAPTURED = (3, 4)
WAITS = ("wait_stream", "wait_event", "wait_device")


@dataclass(frozen=True)
class Call:
    slot: int
    name: str
    stream: int = 0
    other: int = 0
    written: range = range(0)
    read: range = range(0)

    def conflicts(self, other: "Call") -> bool:
        written, theirs = set(self.written), set(other.written)
        return bool(written & (theirs | set(other.read)) or theirs & set(self.read))

    def touches_host(self) -> bool:
        return any(cell >= CELLS for cell in (*self.written, *self.read))


class Order:
    """`before[i]` is the set of the calls that end before call i begins."""

    def __init__(self, calls: list[Call], removed: frozenset[int] = frozenset()) -> None:
        self.calls = calls
        self.before: dict[int, set[int]] = {}
        self.host: set[int] = set()
        self.streams: list[set[int]] = [set() for _ in range(STREAMS)]
        self.events: dict[int, set[int]] = {}
        self.branches: dict[int, set[int]] | None = None
        self.nodes: list[int] = []
        self.covered: dict[int, set[int]] = {}  # by the waits of each slot
        for index, call in enumerate(calls):
            if call.slot not in removed:
                self.add(index, call)

    def enter(self, stream: int) -> set[int]:
        """What something that is put on the stream now comes after."""
        others = BLOCKING if stream == LEGACY else (LEGACY,) if stream in BLOCKING else ()
        self.streams[stream] = self.streams[stream].union(*(self.streams[other] for other in others))
        return self.streams[stream]

    def add(self, index: int, call: Call) -> None:
        if call.name == "begin":
            self.branches, self.nodes = {stream: set() for stream in CAPTURED}, []
        elif self.branches is not None:
            self.capture(self.branches, index, call)
        elif call.name == "host":
            self.before[index] = set(self.host)
            self.host.add(index)
        elif call.name in WAITS:
            covered = self.end_of(call)
            self.covered.setdefault(call.slot, set()).update(covered)
            self.host |= covered
        elif call.name == "record":
            self.events[call.other] = set(self.enter(call.stream))
        elif call.name == "follow":
            if call.other in self.events:
                self.enter(call.stream).update(self.events[call.other])
        else:
            self.before[index] = self.enter(call.stream) | self.host
            self.streams[call.stream].add(index)
            if call.name == "fetch":
                self.host |= self.streams[LEGACY]

    def end_of(self, wait: Call) -> set[int]:
        if wait.name == "wait_event":
            return self.events.get(wait.other, set())
        if wait.name == "wait_device":
            return set().union(*self.streams)
        return self.enter(LEGACY) if wait.stream == LEGACY else self.streams[wait.stream]

    def capture(self, branches: dict[int, set[int]], index: int, call: Call) -> None:
        if call.name == "edge":
            branches[call.stream] |= branches[call.other]
        elif call.name == "launch":
            for node in self.nodes:
                self.before[node] |= self.enter(call.stream) | self.host
            self.enter(call.stream).update(self.nodes)
            self.branches = None
        else:
            self.before[index] = set(branches[call.stream])
            branches[call.stream].add(index)
            self.nodes.append(index)

    def races(self) -> set[tuple[int, int]]:
        """The pairs of calls, the earlier first."""
        return {
            (earlier, later)
            for later, before in self.before.items()
            for earlier in self.before
            if earlier < later and earlier not in before and self.calls[earlier].conflicts(self.calls[later])
        }

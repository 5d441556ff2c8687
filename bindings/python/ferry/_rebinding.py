"""Finding an assignment that a graph cannot replay, such as `x = x + 1` or `a, b = b, a`.

A replay repeats the work on the same arrays, and not the assignments. That differs from running the block
again if the block takes an array from some place, and leaves another one there. So before the block, a
snapshot notes every place that the calling frames can reach. The extension module notes the operands that the
block uses. Afterwards, each place is compared with the snapshot.
"""

import collections
import dis
import inspect
import numbers
import re
from collections.abc import Iterator
from types import FrameType, FunctionType
from typing import Any, NamedTuple

from ._arrays import Array
from ._places import PLAIN_TYPES, Place, PlaceFinder, Places


class _Pair(NamedTuple):
    """What was and what is at the end of a path, which starts at one of the frame's variables."""

    frame: FrameType
    path: tuple[Place, ...]
    old: object
    new: object


def _is_number(value: object) -> bool:
    return issubclass(type(value), numbers.Number)


def _first_use(frame: FrameType, since: int, name: str) -> str | None:
    """What the frame's code first does with a variable after the offset `since`: LOAD or STORE."""
    for each in dis.get_instructions(frame.f_code):
        is_on_variable = re.search("FAST(?!_AND_CLEAR)|NAME|GLOBAL|DEREF|CLOSURE", each.opname)
        if is_on_variable and since <= each.offset <= frame.f_lasti:
            names = each.argval if isinstance(each.argval, tuple) else (each.argval,)
            for own, verb in zip(names, re.findall("LOAD|STORE", each.opname), strict=False):
                if own == name:
                    return str(verb)
    return None


class Snapshot:
    """The places that a frame and its callers can reach."""

    def __init__(self, frame: FrameType) -> None:
        self._finder, self._offsets = PlaceFinder(), {frame: frame.f_lasti}
        while frame.f_back:
            frame = frame.f_back
            if not self._finder.is_library(frame.f_globals):
                self._offsets[frame] = frame.f_lasti
        self._roots: list[tuple[FrameType, object]] = [
            (each, each) for each in self._offsets if each.f_locals is not each.f_globals
        ]
        self._roots += [(each, each.f_globals) for each in self._offsets]
        self._holders: dict[int, tuple[object, Places]] = {}
        # A library's object may hold the program's state. The library's objects behind it are too many.
        waiting = collections.deque((root, False) for _, root in self._roots)
        while waiting:
            holder, is_in_library = waiting.popleft()
            if type(holder) is Array or id(holder) in self._holders:
                continue
            is_third_party = self._finder.is_third_party(holder)
            if not (is_third_party and is_in_library):
                places = self._finder.places_of(holder)
                self._holders[id(holder)] = holder, places
                is_in_library |= is_third_party
                waiting += (
                    (each, is_in_library) for each in places.values() if type(each) not in PLAIN_TYPES
                )

    def _compare(self) -> Iterator[_Pair]:
        """Each place that now has an array, or another float than before, nearest first."""
        waiting = collections.deque(_Pair(frame, (), root, root) for frame, root in self._roots)
        seen: dict[tuple[int, int], Any] = {}
        while waiting:
            frame, path, old, new = pair = waiting.popleft()
            if type(new) is Array or (_is_number(old) and issubclass(type(new), float) and new != old):
                yield pair
            elif id(old) in self._holders and (id(old), id(new)) not in seen:
                seen[id(old), id(new)] = new
                before = self._holders[id(old)][1]
                waiting += (
                    _Pair(frame, (*path, place), before.get(place), value)
                    for place, value in self._finder.places_of(new).items()
                    if type(value) is float or type(value) not in PLAIN_TYPES
                )

    def _is_shared(self, frame: FrameType, name: str) -> bool:
        """Whether a function might read this variable of the frame."""
        code = frame.f_code
        if name in code.co_cellvars + code.co_freevars:
            return True
        others = [each for each in code.co_consts if inspect.iscode(each)] + [
            each.__code__
            for each, _ in self._holders.values()
            if type(each) is FunctionType and each.__globals__ is frame.f_globals
        ]
        return name not in code.co_varnames and any(name in each.co_names for each in others)

    def find_rebound(self, operands: list[object]) -> str | None:
        """A place from which the block took an array or a number, and where it left another."""
        pairs = list(self._compare())
        changed = [each for each in pairs if each.old is not each.new]
        kept = {id(each.old) for each in pairs if each.old is each.new}
        sides = [each for each in operands if isinstance(each, tuple)]
        moved = [each.new for each in changed if type(each.new) is Array]
        taken = set(map(id, [*operands, *moved, *(left for left, _ in sides)]))
        # Equal constants are one object, so the 0.0 of maximum(x, 0.0) may be some result's placeholder too.
        on_the_right = {id(right) for _, right in sides if isinstance(right, float)}
        for frame, path, old, new in changed:
            is_number, name = _is_number(old), path[0][1]
            is_taken = id(old) in taken or (id(old) in on_the_right and type(new) is not Array)
            if not is_taken and not (is_number and len(path) == 1):
                continue
            use = _first_use(frame, self._offsets[frame], name)
            if not is_taken and use != "LOAD":
                continue
            # A variable that is set before it is read, such as a loop's, was only a second name.
            if use == "STORE" and (is_number or id(old) in kept) and not self._is_shared(frame, name):
                continue
            return "".join(f".{key}" if is_named else f"[{key!r}]" for is_named, key in path).lstrip(".")
        return None

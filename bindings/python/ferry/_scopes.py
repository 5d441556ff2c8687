"""Keeps regions, NVTX ranges and guards with the coroutine or generator that opened them.

The library holds these "scopes" on stacks that belong to a thread, but a thread interleaves many coroutines
and generators. So a scope that is opened under such a frame is owned by it, and is on the library's stack
only while that frame runs. `settle` brings the stacks up to date, and runs before every call that reads or
changes them. A scope that measures or guards must also follow its frame between those calls, so while one is
open, a profile function (sys.setprofile) reports each suspension and resumption.
"""

import atexit
import inspect
import sys
import threading
from collections.abc import Callable
from dataclasses import dataclass
from types import CodeType, FrameType

from . import _ferry

_SUSPENDS = inspect.CO_GENERATOR | inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR

# These functions open a scope for their caller, and so does a generator that one of them drives: the scopes
# of a @contextmanager cover the `with` block. The last two drive pytest's fixtures and hooks.
_OPENERS = frozenset(
    {"__enter__", "__aenter__", "enter_context", "enter_async_context", "call_fixture_func", "_multicall"}
)


@dataclass(eq=False)
class Scope:
    """One use of a context manager. `push` and `pop` put it on the thread's stack, and take it off."""

    manager: object
    push: Callable[[], object]
    pop: Callable[[], object]
    end: Callable[[], object] | None = None  # takes the place of the last pop
    owner: FrameType | None = None


class _Thread(threading.local):
    def __init__(self) -> None:
        self.pushed: list[Scope] = []  # the owned scopes that are on this thread's stacks, outermost first
        self.unowned: list[Scope] = []  # the others that are, except regions, which need no record
        self.is_settling = False  # the garbage collector may close a generator at any moment


_thread = _Thread()
_owned: dict[FrameType, list[Scope]] = {}  # the open scopes, by owner, outermost first
_followed: set[Scope] = set()  # those for which the profile function is needed


def kind_of(code: CodeType) -> int:
    """The code_kind of module.h: ordinary, suspendable, or an opener."""
    return 2 if code.co_name in _OPENERS else 1 if code.co_flags & _SUSPENDS else 0


def _find_owner(frame: FrameType | None) -> tuple[FrameType | None, bool]:
    """The nearest frame that can be suspended, and whether the scope is opened for that frame itself."""
    is_direct = True
    while frame:
        code, caller = frame.f_code, frame.f_back
        if code.co_name in _OPENERS:
            pass
        elif not code.co_flags & _SUSPENDS:
            is_direct = False
        elif not caller or caller.f_code.co_name not in _OPENERS:
            break
        frame = caller
    return frame, is_direct


def _outermost(frame: FrameType) -> FrameType:
    while frame.f_back:
        frame = frame.f_back
    return frame


def _running_scopes(frame: FrameType | None) -> list[Scope]:
    scopes: list[Scope] = []
    while frame:
        if frame in _owned:
            scopes[:0] = _owned.get(frame, ())
        frame = frame.f_back
    return scopes


def _push(scope: Scope) -> None:
    scope.push()
    _thread.pushed.append(scope)
    _ferry.track(1)


def _pop(how: Callable[[], object]) -> None:
    _thread.pushed.pop()
    _ferry.track(-1)
    how()


def _region_scope(region: _ferry.Region) -> Scope:
    handle = region.handle
    return Scope(region, push=lambda: _ferry.push(handle), pop=lambda: _ferry.end(handle))


def _own(scope: Scope, owner: FrameType) -> None:
    scope.owner = owner
    _owned.setdefault(owner, []).append(scope)
    _ferry.track(1)


def _adopt_pending() -> None:
    """Record the regions that scopes.c has pushed. One without an owner belongs to the outermost frame."""
    while pending := _ferry.take_pending(False):
        region, frame = pending
        scope = _region_scope(region)
        _thread.pushed.append(scope)
        _ferry.track(1)
        if frame:
            _own(scope, _find_owner(frame)[0] or _outermost(frame))


def settle(frame: FrameType | None) -> None:
    """Leave on this thread's stacks just the scopes of `frame` and of its callers."""
    if _thread.is_settling:
        return
    _thread.is_settling = True
    try:
        _adopt_pending()
        pushed, running = _thread.pushed, _running_scopes(frame) if _owned else []
        while pushed != running[: len(pushed)]:
            _pop(pushed[-1].pop)
        for scope in running[len(pushed) :]:
            _push(scope)
    finally:
        _thread.is_settling = False


def _follow(frame: FrameType, event: str, argument: object) -> None:
    if frame in _owned:
        if event in ("call", "return"):
            settle(frame if event == "call" else frame.f_back)
    elif not _followed:
        sys.setprofile(None)


def enter(scope: Scope, frame: FrameType, *, follows: bool) -> None:
    """Open a scope for the code in `frame`. `follows`: it needs to know the moment of each suspension."""
    settle(frame)
    owner, is_direct = (None, False) if _thread.is_settling else _find_owner(frame)
    if not owner:
        scope.push()
        if not isinstance(scope.manager, _ferry.Region):
            _thread.unowned.append(scope)
        return
    _push(scope)
    _own(scope, owner)
    if follows and is_direct:
        _followed.add(scope)
        if sys.getprofile() is None:  # never in place of the program's own
            sys.setprofile(_follow)


def _latest(manager: object, scopes: list[Scope]) -> Scope | None:
    for scope in reversed(scopes):
        if scope.manager is manager:
            return scope
    return None


def _close_owned(scope: Scope, frame: FrameType) -> None:
    assert scope.owner
    _owned[scope.owner].remove(scope)
    if not _owned[scope.owner]:
        del _owned[scope.owner]
    _followed.discard(scope)
    _ferry.track(-1)
    if _thread.is_settling:
        return
    if scope not in _thread.pushed:
        _push(scope)
    while _thread.pushed[-1] is not scope:
        _pop(_thread.pushed[-1].pop)
    _pop(scope.end or scope.pop)
    settle(frame)


def _is_innermost(manager: object) -> bool:
    return isinstance(manager, _ferry.Region) and _ferry.is_innermost(manager.handle)


def leave(manager: object, frame: FrameType, otherwise: Callable[[], object]) -> None:
    """Close the manager's latest scope, or call `otherwise` if there is no record of one."""
    settle(frame)
    scope = _latest(manager, _running_scopes(frame) if _thread.is_settling else _thread.pushed)
    if not scope and (unowned := _latest(manager, _thread.unowned)):
        _thread.unowned.remove(unowned)
        (unowned.end or unowned.pop)()
        return
    if not scope and not _is_innermost(manager):  # it is closed from outside its owner, as by an ExitStack
        scope = _latest(manager, [each for scopes in list(_owned.values()) for each in scopes])
    if scope:
        _close_owned(scope, frame)
    else:
        otherwise()


def enter_region(region: _ferry.Region, frame: FrameType) -> None:
    """Region.__enter__, where no fast path of scopes.c applies."""
    enter(_region_scope(region), frame, follows=_ferry.is_on(region.handle))


def leave_region(region: _ferry.Region, frame: FrameType) -> None:
    """Region.__exit__, where no fast path of scopes.c applies."""
    leave(region, frame, otherwise=lambda: _ferry.end(region.handle))


@atexit.register
def _release_frames() -> None:
    """A frame holds its module's globals, which must be finalised at exit as they are without Ferry."""
    here = sys._getframe()
    settle(here)
    _followed.clear()
    scopes = [scope for frame in list(_owned) for scope in _owned.pop(frame, [])]
    _ferry.track(-len(scopes))
    while pending := _ferry.take_pending(True):
        scopes.append(_region_scope(pending[0]))
    for scope in scopes:
        _own(scope, here)

"""Counting and guarding transfers."""

import enum
import functools
import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from . import _c, _ferry, _scopes
from ._support import P, R, constant, run_inside


class Kind(enum.Flag):
    TO_DEVICE = _c.TO_DEVICE
    TO_HOST = _c.TO_HOST
    DEVICE_COPY = _c.DEVICE_COPY
    HOST_COPY = _c.HOST_COPY
    WAIT = _c.WAIT
    COPIES = TO_DEVICE | TO_HOST | DEVICE_COPY | HOST_COPY


class Reason(enum.Flag):
    NONE = 0
    USER = _c.REASON_USER
    SOLVER_CHECK = _c.REASON_SOLVER_CHECK
    FALLBACK = _c.REASON_FALLBACK
    FOREIGN = _c.REASON_FOREIGN
    MPI = _c.REASON_MPI
    MANAGED = _c.REASON_MANAGED
    PINNED = _c.REASON_PINNED


@dataclass(frozen=True)
class Transfers:
    """The totals of the ledger entries that share a kind, a reason, a call site and a region path."""

    kind: Kind
    reason: Reason
    entries: int
    bytes: int
    waited: float
    file: str
    line: int
    function: str
    region: str | None
    may_block: bool


_is_watching = False


def watch_foreign() -> None:
    """Count the copies and waits of CuPy, PyTorch and all other CUDA code from now on.

    Raises UnavailableError, saying why, if CUPTI cannot be used.
    """
    global _is_watching
    _c.watch_foreign()
    _is_watching = True


def is_watching() -> bool:
    return _is_watching


class count_transfers:
    """Counts every thread's transfers, inside a `with` or the latest call of a decorated function."""

    def __init__(self, *, foreign: bool = False, exempt: Reason = Reason.NONE) -> None:
        """`foreign` calls watch_foreign. Transfers with an exempt reason are left out."""
        if foreign:
            watch_foreign()
        self._foreign, self._exempt, self._depth = foreign, exempt, 0
        self._counter = _ferry.counter_start(0)
        _ferry.counter_stop(self._counter)

    def __reduce__(self) -> tuple[Callable[[], "count_transfers"], tuple[()]]:
        """A pickle or a deep copy has the same options, and has counted nothing."""
        return functools.partial(type(self), foreign=self._foreign, exempt=self._exempt), ()

    def __copy__(self) -> "count_transfers":
        copy = object.__new__(type(self))
        vars(copy).update(vars(self))
        return copy

    def __enter__(self) -> "count_transfers":
        if self._depth == 0:
            self._counter = _ferry.counter_start(self._exempt.value)
        self._depth += 1
        return self

    def __exit__(self, *exception: object) -> None:
        self._depth -= 1
        if self._depth == 0:
            _ferry.counter_stop(self._counter)

    def __call__(self, function: Callable[P, R]) -> Callable[P, R]:
        return run_inside(self, function)

    @property
    def rows(self) -> list[Transfers]:
        return [
            Transfers(Kind(row[0]), Reason(row[1]), *row[2:]) for row in _ferry.counter_rows(self._counter)
        ]

    def count(self, kinds: Kind = Kind.COPIES) -> int:
        return sum(row.entries for row in self.rows if row.kind in kinds)

    def bytes(self, kinds: Kind = Kind.COPIES) -> int:
        return sum(row.bytes for row in self.rows if row.kind in kinds)

    def report(self) -> str:
        """The rows as a table, largest first, each ending in file:line."""
        return _ferry.report(self._counter)


class guard:
    """Forbids, logs or allows this thread's transfers, as a context manager or a decorator."""

    def __init__(
        self, kinds: Kind = Kind.COPIES, level: Literal["allow", "log", "forbid"] = "forbid"
    ) -> None:
        self._kinds, self._level = kinds, constant(level, ("allow", "log", "forbid"), "GUARD_")

    def __enter__(self) -> None:
        scope = _scopes.Scope(
            self, push=lambda: _ferry.guard_push(self._kinds.value, self._level), pop=_ferry.guard_pop
        )
        _scopes.enter(scope, sys._getframe(1), follows=True)

    def __exit__(self, *exception: object) -> None:
        _scopes.leave(self, sys._getframe(1), otherwise=_ferry.guard_pop)

    def __call__(self, function: Callable[P, R]) -> Callable[P, R]:
        return run_inside(self, function)

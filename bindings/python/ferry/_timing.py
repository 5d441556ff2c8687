"""Timed regions and bare NVTX ranges."""

import math
import threading
from collections.abc import Callable

from . import _ferry
from ._arrays import Context, shared_context
from ._ledger import is_watching
from ._support import P, R, run_inside, site


class nvtx_range:
    """An NVTX range for Nsight that needs no tag and is not in Ferry's profile. `color` is 0xAARRGGBB."""

    def __init__(self, name: str, color: int = 0) -> None:
        self._name, self._color = name, color

    def __enter__(self) -> None:
        _ferry.nvtx_push(self._name, self._color)

    def __exit__(self, *exception: object) -> None:
        _ferry.nvtx_pop()

    def __call__(self, function: Callable[P, R]) -> Callable[P, R]:
        return run_inside(self, function)


class timed_region:
    """Measures its block, or the latest call of a function that it decorates, whatever the tags are.

    It waits, on entry and on exit, for all work on the context's device. Without a context, that is the
    current GPU if foreign copies are being watched, and else the latest device that Python opened. With
    `sync` false, or no device, it is a wall clock.
    """

    def __init__(self, name: str, context: Context | None = None, *, sync: bool = True) -> None:
        self.name = name
        self.elapsed = math.nan
        self.synced = False
        self._context, self._sync = context, sync
        self._running = threading.local()

    def __enter__(self) -> "timed_region":
        context = None
        if self._sync:
            context = self._context or (shared_context("auto") if is_watching() else Context._latest_device)
        timing = _ferry.timed_begin(site(), context._handle if context else None, self.name)
        vars(self._running).setdefault("stack", []).append(timing)
        return self

    def __exit__(self, *exception: object) -> None:
        self.elapsed, self.synced = _ferry.timed_end(self._running.stack.pop())

    def __call__(self, function: Callable[P, R]) -> Callable[P, R]:
        return run_inside(self, function)

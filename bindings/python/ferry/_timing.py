"""Timed regions and bare NVTX ranges."""

import math
import os
import sys
from collections.abc import Callable

from . import _ferry, _scopes
from ._arrays import Context, shared_context
from ._ledger import is_watching
from ._support import FerryError, P, R, run_inside

_HAS_NVTX_TOOL = "NVTX_INJECTION64_PATH" in os.environ


class nvtx_range:
    """An NVTX range for Nsight that needs no tag and is not in Ferry's profile. `color` is 0xAARRGGBB."""

    def __init__(self, name: str, color: int = 0) -> None:
        self._name, self._color = name, color

    def __enter__(self) -> None:
        scope = _scopes.Scope(
            self, push=lambda: _ferry.nvtx_push(self._name, self._color), pop=_ferry.nvtx_pop
        )
        _scopes.enter(scope, sys._getframe(1), follows=_HAS_NVTX_TOOL)

    def __exit__(self, *exception: object) -> None:
        _scopes.leave(self, sys._getframe(1), otherwise=_ferry.nvtx_pop)

    def __call__(self, function: Callable[P, R]) -> Callable[P, R]:
        return run_inside(self, function)


class timed_region:
    """Measures its block, or the latest call of a function that it decorates, whatever the tags are.

    It waits, on entry and on exit, for all work on the context's device. Without a context, that is the
    current GPU if foreign copies are being watched, and else the latest device that Python opened. With
    `sync` false, or no device, it is a wall clock. `elapsed` includes any time that the block was suspended.
    """

    def __init__(self, name: str, context: Context | None = None, *, sync: bool = True) -> None:
        self.name = name
        self.elapsed = math.nan
        self.synced = False
        self._context: Context | str | None = context
        self._sync = sync

    def __getstate__(self) -> dict[str, object]:
        """A context cannot be pickled, so a copy names its device, which is all that a timer waits for."""
        context = self._context
        if isinstance(context, Context):
            context = f"cuda:{context.device}" if context.backend == "cuda" else context.backend
        return vars(self) | {"_context": context}

    def _device(self) -> Context | None:
        if isinstance(self._context, str):
            return shared_context(self._context)
        return self._context or (shared_context("auto") if is_watching() else Context._latest_device)

    def __enter__(self) -> "timed_region":
        context, line, name = self._device() if self._sync else None, _ferry.site(), self.name
        timing = b""

        def push() -> None:  # only the first waits and starts the clock; later ones reopen the region
            nonlocal timing
            begun = _ferry.timed_begin(line, context._handle if context and not timing else None, name)
            timing = timing or begun

        def end() -> None:
            self.elapsed, self.synced = _ferry.timed_end(timing)

        _scopes.enter(_scopes.Scope(self, push=push, pop=_ferry.pop, end=end), sys._getframe(1), follows=True)
        return self

    def __exit__(self, *exception: object) -> None:
        _scopes.leave(self, sys._getframe(1), otherwise=self._refuse_to_end)

    def _refuse_to_end(self) -> None:
        raise FerryError(f'the timed region "{self.name}" has not begun on this thread')

    def __call__(self, function: Callable[P, R]) -> Callable[P, R]:
        return run_inside(self, function)

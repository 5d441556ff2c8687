"""Refusing a solver's callback f(y, x) that computes its result, and does not leave it in y."""

import dis
import functools
import itertools
import sys
from collections.abc import Callable
from types import CodeType, FrameType
from typing import Any

from . import _c
from ._arrays import Array
from ._support import PACKAGE

_RULE = "a solver's callback f(y, x) must write its result into y: y[...] = result"


def _is_view(view: Array, of: Array) -> bool:
    reaches = [(length - 1) * stride for length, stride in zip(of.shape, of._strides, strict=True)]
    offset = ((_c.array_data(view) or 0) - (_c.array_data(of) or 0)) // of.dtype.itemsize
    return sum(min(each, 0) for each in reaches) <= offset <= sum(max(each, 0) for each in reaches)


def _is_lost(value: object, y: Array) -> bool:
    """Whether it is an array, of any library, apart from y."""
    if isinstance(value, Array):
        return not _is_view(value, y)
    return bool(getattr(value, "ndim", 0))


@functools.lru_cache(maxsize=256)
def _assigns(code: CodeType, name: str) -> bool:
    """Whether the code has `name = ...`, as distinct from `name += ...`."""
    for before, each in itertools.pairwise(dis.get_instructions(code)):
        is_in_place = before.opname.startswith("INPLACE_") or (
            before.opname == "BINARY_OP" and before.argrepr.endswith("=")
        )
        names = each.argval if isinstance(each.argval, tuple) else (each.argval,)
        if each.opname.startswith(("STORE_FAST", "STORE_DEREF")) and name in names and not is_in_place:
            return True
    return False


class _Watch:
    """A trace function. It sees what becomes of each parameter that is given y, in any function."""

    def __init__(self, y: Array) -> None:
        self.y, self.may_rebind, self.mistake = y, False, ""
        self._parameters: dict[FrameType, list[str]] = {}

    def __call__(self, frame: FrameType, event: str, result: object) -> Any:
        code = frame.f_code
        if event == "call" and not code.co_filename.startswith(PACKAGE):
            parameters = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
            names = [
                each for each in parameters if frame.f_locals.get(each) is self.y and _assigns(code, each)
            ]
            if names:
                self._parameters[frame], self.may_rebind = names, True
                return self
        elif event == "return":
            for name in self._parameters.pop(frame, ()):
                last = frame.f_locals.get(name)
                # A function that returns a value may have used the name on the way to it.
                if result is None and isinstance(last, Array) and _is_lost(last, self.y):
                    self.mistake = (
                        f"{code.co_name} binds `{name}` to a new array, which the solver never sees"
                    )
        return None

    def run(self, function: Callable[..., object], x: Array) -> object:
        """With whichever of Python's two hooks is free. A debugger may have one, and a profiler the other."""
        for get, put in ((sys.gettrace, sys.settrace), (sys.getprofile, sys.setprofile)):
            if get() is None:
                put(self)
                try:
                    return function(self.y, x)
                finally:
                    if get() is self:
                        put(None)
        return function(self.y, x)


def checked_operator(function: Callable[..., object]) -> Callable[[Array, Array], None]:
    """The first call is watched. Later ones are too, if it went through code that assigns to y's name."""
    is_watched = True

    def call(y: Array, x: Array) -> None:
        nonlocal is_watched
        if is_watched:
            watch = _Watch(y)
            result = watch.run(function, x)
            is_watched = watch.may_rebind
            if watch.mistake:
                raise TypeError(f"{watch.mistake}; {_RULE}")
        else:
            result = function(y, x)
        if result is None or result is y:
            return
        if any(_is_lost(each, y) for each in (result if isinstance(result, tuple | list) else [result])):
            raise TypeError(f"the callback returned an array, which the solver never sees; {_RULE}")

    return call

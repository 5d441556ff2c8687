"""Errors, call sites and decorating: what the extension module and the rest of the package share."""

import functools
import inspect
import os
import sys
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import NoReturn, ParamSpec, TypeVar

from . import _ferry

P = ParamSpec("P")
R = TypeVar("R")
_PACKAGE = os.path.dirname(__file__) + os.sep


class FerryError(RuntimeError):
    """A call into Ferry failed. The text names the cause."""


class ForbiddenError(FerryError):
    """A guard refused a transfer."""


class UnavailableError(FerryError):
    """This build, machine or backend lacks what the call needs."""


def raise_error(status: int, message: str) -> NoReturn:
    errors = {_ferry.ERR_FORBIDDEN: ForbiddenError, _ferry.ERR_UNAVAILABLE: UnavailableError}
    raise errors.get(status, FerryError)(message)


def site() -> tuple[str, str, int]:
    """The nearest caller outside this package."""
    frame = sys._getframe(1)
    while frame.f_back and frame.f_code.co_filename.startswith(_PACKAGE):
        frame = frame.f_back
    file = frame.f_code.co_filename.encode(errors="replace").decode()
    return file, frame.f_code.co_name, frame.f_lineno or 0


def run_inside(manager: AbstractContextManager[object], function: Callable[P, R]) -> Callable[P, R]:
    suspends = (inspect.isgeneratorfunction, inspect.iscoroutinefunction, inspect.isasyncgenfunction)
    if any(test(function) for test in suspends):
        raise TypeError(f"{function.__name__} would return before its work is done: use `with` inside it")

    @functools.wraps(function)
    def inside(*arguments: P.args, **keywords: P.kwargs) -> R:
        with manager:
            return function(*arguments, **keywords)

    return inside

"""Errors and decorating: what the extension module and the rest of the package share."""

import functools
import inspect
import os
from collections.abc import AsyncGenerator, Callable, Generator
from contextlib import AbstractContextManager
from typing import Any, NoReturn, ParamSpec, TypeVar

from . import _c

P = ParamSpec("P")
R = TypeVar("R")
PACKAGE = os.path.dirname(__file__) + os.sep


class FerryError(RuntimeError):
    """A call into Ferry failed. The text names the cause."""


class ForbiddenError(FerryError):
    """A guard refused a transfer."""


class UnavailableError(FerryError):
    """This build, machine or backend lacks what the call needs."""


class NotConvergedError(FerryError):
    """A solver stopped short of its tolerance."""


class MismatchError(FerryError):
    """An array differs from its dump, or a file from the array that is to take it."""


def raise_error(status: int, message: str) -> NoReturn:
    errors = {
        _c.ERR_FORBIDDEN: ForbiddenError,
        _c.ERR_UNAVAILABLE: UnavailableError,
        _c.ERR_NOT_CONVERGED: NotConvergedError,
        _c.ERR_MISMATCH: MismatchError,
    }
    raise errors.get(status, FerryError)(message)


def constant(name: str, choices: tuple[str, ...], prefix: str = "") -> int:
    """The C constant for an option that Python gives as a word: "read_write" is FERRY_READ_WRITE."""
    if name not in choices:
        raise ValueError(f"{name!r} is not one of {', '.join(choices)}")
    return int(getattr(_c, prefix + name.upper()))


def c_string(text: str | os.PathLike[str]) -> bytes:
    """A path or other text for ctypes, which would silently end it at a null byte."""
    encoded = os.fsencode(text)
    if b"\0" in encoded:
        raise ValueError("embedded null byte")
    return encoded


def _around_async_generator(
    manager: AbstractContextManager[object], function: Callable[..., Any]
) -> Callable[..., Any]:
    async def inside(*arguments: object, **keywords: object) -> AsyncGenerator[object, object]:
        with manager:  # the loop is `yield from`, which asynchronous generators lack
            inner = function(*arguments, **keywords)
            step = inner.asend(None)
            while True:
                try:
                    value = await step
                except StopAsyncIteration:
                    return
                try:
                    step = inner.asend((yield value))
                except GeneratorExit:
                    await inner.aclose()
                    raise
                except BaseException as error:
                    step = inner.athrow(error)

    return inside


def _around(manager: AbstractContextManager[object], function: Callable[..., Any]) -> Callable[..., Any]:
    def call(*arguments: object, **keywords: object) -> object:
        with manager:
            return function(*arguments, **keywords)

    def generator(*arguments: object, **keywords: object) -> Generator[object, object, object]:
        with manager:
            return (yield from function(*arguments, **keywords))

    async def coroutine(*arguments: object, **keywords: object) -> object:
        with manager:
            return await function(*arguments, **keywords)

    if inspect.isasyncgenfunction(function):
        return _around_async_generator(manager, function)
    if inspect.iscoroutinefunction(function):
        return coroutine
    return generator if inspect.isgeneratorfunction(function) else call


def run_inside(manager: AbstractContextManager[object], function: Callable[P, R]) -> Callable[P, R]:
    """Wrap a function, generator or coroutine in one of its own kind, whose whole body is `with manager`."""
    return functools.wraps(function)(_around(manager, function))

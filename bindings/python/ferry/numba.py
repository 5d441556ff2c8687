"""Regions inside Numba's compiled functions, which call Ferry with no return to the interpreter.

    PUSH = ferry.numba.register_string("push")

    @numba.njit
    def step(x):
        range_push(PUSH)
        ...
        range_pop()

While its tag is on, such a range is timed, and is an NVTX range. In a prange loop, each thread has its own.
"""

import zlib
from collections.abc import Callable

from llvmlite import binding
from numba import types
from numba.extending import overload

from . import _ferry

__all__ = ["range_pop", "range_push", "register_string"]

binding.load_library_permanently(_ferry.__file__)
_push = types.ExternalFunction("ferry_python_push", types.void(types.int32))
_pop = types.ExternalFunction("ferry_python_pop", types.void())


def register_string(name: str, tag: str = "app") -> int:
    """The handle of the region with this name and tag. It is the same in every process."""
    key = -1 - zlib.crc32(f"{tag} {name}".encode()) % 2**31
    _ferry.set_key(key, _ferry.region(name, tag).handle)
    return key


def range_push(handle: int) -> None:
    """Begin a region on this thread."""
    _ferry.push(handle)


def range_pop() -> None:
    """End this thread's innermost region."""
    _ferry.pop()


def _compile_push(handle):  # type: ignore[no-untyped-def]  # noqa: ANN001, ANN202 (Numba compares the signatures)
    return lambda handle: _push(handle)


def _compile_pop() -> Callable[[], None]:
    return lambda: _pop()


overload(range_push)(_compile_push)
overload(range_pop)(_compile_pop)

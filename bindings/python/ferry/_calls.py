"""Calling the C library through ctypes, for everything that the extension module need not make fast."""

import contextlib
import ctypes
from collections.abc import Callable, Sequence
from typing import Any

from . import _ferry

# Global, so that a library of kernels finds Ferry's functions without linking to them.
_library = ctypes.CDLL(_ferry.__file__, ctypes.RTLD_GLOBAL)
_NO_LOCK = contextlib.nullcontext()


class Struct(ctypes.Structure):
    """A struct that fills in its own `size`, if it starts with one."""

    def __init__(self, **fields: object) -> None:
        super().__init__(**fields)
        for name, value in fields.items():
            if isinstance(value, int) and isinstance(kept := getattr(self, name), int) and kept != value:
                raise OverflowError(f"`{name}` cannot be {value}")
        if self._fields_[0][0] == "size":
            self.size = ctypes.sizeof(self)


def bind(symbol: str, result: Any, types: list[Any], site_type: Any) -> Callable[..., Any]:
    """A call holds the lock of its first argument that has one: a context is for one thread at a time."""
    function = _library[symbol]
    function.argtypes, function.restype = types, ctypes.c_int if result == "status" else result

    def call(*arguments: Any) -> Any:
        with next((each._lock for each in arguments if hasattr(each, "_lock")), _NO_LOCK):
            given = (
                function(site_type.from_buffer_copy(_ferry.site()), *arguments)
                if site_type
                else function(*arguments)
            )
        return _ferry.conclude(given) if result == "status" else given

    return call


def made_by(function: Callable[..., Any], *arguments: object) -> int:
    """The address that a function puts into its first parameter."""
    out = ctypes.c_void_p()
    function(ctypes.byref(out), *arguments)
    return out.value or 0


def pointers(objects: Sequence[Any]) -> Any:
    return (ctypes.c_void_p * len(objects))(*(each._as_parameter_ for each in objects))


def numbers(kind: Any, values: Sequence[float]) -> Any:
    return (kind * len(values))(*values)


class Handle:
    """Owns a C object of a context, and frees it with itself."""

    _as_parameter_: int | None = None

    def __init__(self, context: Any, address: int, free: Callable[[int], None]) -> None:
        self.context, self._lock, self._free, self._as_parameter_ = context, context._lock, free, address

    def __del__(self) -> None:
        if self._as_parameter_:
            with self._lock:
                self._free(self._as_parameter_)

    def __reduce__(self) -> str:
        raise TypeError(f"a {type(self).__name__} cannot be copied or pickled")

"""Contexts and arrays: enough to hand data between Python's libraries and a simulation written on Ferry."""

import importlib
import operator
import threading
from collections.abc import Sequence
from typing import Any, ClassVar

from . import _ferry
from ._support import UnavailableError, site

_DTYPES = {
    "float32": _ferry.F32,
    "float64": _ferry.F64,
    "int32": _ferry.I32,
    "int64": _ferry.I64,
    "uint32": _ferry.U32,
    "uint64": _ferry.U64,
    "uint8": _ferry.U8,
    "complex64": _ferry.C64,
    "complex128": _ferry.C128,
}
_DLPACK_CPU, _DLPACK_CUDA, _DLPACK_MANAGED = 1, 2, 13


def _code_of(dtype: str) -> int:
    if dtype not in _DTYPES:
        raise TypeError(f"Ferry has no type {dtype}, only {', '.join(_DTYPES)}")
    return _DTYPES[dtype]


class Context:
    """A device and a stream. `backend`: "host", "sim", "cuda", "cuda:N", "auto", or None (FERRY_BACKEND)."""

    _latest_device: ClassVar["Context | None"] = None

    def __init__(self, backend: str | None = None) -> None:
        self._handle = _ferry.open(backend)
        self._lock = threading.RLock()  # a context is for one thread at a time, and calls release the GIL
        self.backend, self.device, self.stream = _ferry.describe_context(self._handle)
        if self.backend != "host":
            Context._latest_device = self

    def sync(self) -> None:
        """Wait for the work queued on this context's stream."""
        with self._lock:
            _ferry.sync(site(), self._handle)

    def zeros(self, shape: int | Sequence[int], dtype: str = "float64") -> "Array":
        extents = tuple(shape) if isinstance(shape, Sequence) else (operator.index(shape),)
        with self._lock:
            return Array(self, _ferry.make(site(), self._handle, _code_of(dtype), extents, 0))

    def from_host(self, values: object) -> "Array":
        """Upload anything that numpy.asarray accepts."""
        given = importlib.import_module("numpy").asarray(values)
        packed = given.astype(given.dtype.newbyteorder("="), order="C", copy=False)
        dtype = _code_of(packed.dtype.name)
        with self._lock:
            return Array(self, _ferry.make(site(), self._handle, dtype, packed.shape, packed.ctypes.data))


class Array:
    """An array of Ferry's, from a Context or from_dlpack. Other libraries' from_dlpack share its memory."""

    def __init__(self, context: Context, handle: object) -> None:
        self.context, self._handle = context, handle
        code, self.shape = _ferry.describe_array(handle)
        self.dtype = next(name for name in _DTYPES if _DTYPES[name] == code)

    def __repr__(self) -> str:
        return f"<ferry.Array {self.dtype}{list(self.shape)} on {self.context.backend}>"

    @property
    def address(self) -> int:
        """The `ferry_array *`, for a call through ctypes or cffi. It lasts as long as this object."""
        return _ferry.address(self._handle)

    def to_host(self) -> Any:
        """Download into a new NumPy array."""
        values = importlib.import_module("numpy").empty(self.shape, self.dtype)
        with self.context._lock:
            _ferry.to_host(site(), values.ctypes.data, self._handle, values.nbytes)
        return values

    def axpy(self, alpha: float, x: "Array") -> None:
        """Queue self += alpha * x."""
        with self.context._lock:
            _ferry.axpy(site(), self._handle, alpha, x._handle)

    def __dlpack_device__(self) -> tuple[int, int]:
        return _DLPACK_CUDA if self.context.backend == "cuda" else _DLPACK_CPU, self.context.device

    def __dlpack__(
        self,
        *,
        stream: int | None = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> object:
        if copy or dl_device not in (None, self.__dlpack_device__()):
            raise BufferError(
                "Ferry only shares an array where it is, so that no copy is hidden: use to_host"
            )
        try:
            return _ferry.to_dlpack(site(), self._handle, stream or 0, (max_version or (0,))[0] >= 1)
        except UnavailableError as error:
            raise BufferError(str(error)) from None


_shared_contexts: dict[str, Context] = {}


def shared_context(backend: str) -> Context:
    if backend not in _shared_contexts:
        _shared_contexts.setdefault(backend, Context(backend))
    return _shared_contexts[backend]


def from_dlpack(source: Any, context: Context | None = None) -> Array:
    """Share the memory of an array of NumPy, CuPy, PyTorch or the like, after its queued work."""
    kind, device = source.__dlpack_device__()
    on_gpu = kind in (_DLPACK_CUDA, _DLPACK_MANAGED)
    context = context or shared_context(f"cuda:{device}" if on_gpu else "host")
    stream = context.stream if on_gpu and context.backend == "cuda" else None
    try:
        capsule = source.__dlpack__(stream=stream, max_version=(1, 0))
    except TypeError:  # a library from before DLPack 1
        capsule = source.__dlpack__(stream=stream)
    return Array(context, _ferry.from_dlpack(site(), context._handle, capsule))

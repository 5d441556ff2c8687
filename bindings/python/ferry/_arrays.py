"""Contexts and arrays. The extension module has the operators and slices, and ferry.xp the functions."""

import ctypes
import functools
import importlib
import operator
import threading
from collections.abc import Callable, Iterator, Sequence
from typing import Any, ClassVar, NoReturn, SupportsIndex

from . import _c, _ferry
from ._calls import made_by, numbers
from ._support import PACKAGE, UnavailableError
from ._types import BY_CODE, AnyType, DType, boolean, dtype_of, uint64

_DLPACK_CPU, _DLPACK_CUDA, _DLPACK_MANAGED = 1, 2, 13
API_VERSIONS = ("2021.12", "2022.12", "2023.12", "2024.12")
Shape = tuple[int, ...]


@functools.cache
def module(name: str) -> Any:
    """NumPy, which only the host's side needs, or a part of this package that is built on this one."""
    return importlib.import_module(name)


def shape_of(given: SupportsIndex | Sequence[int]) -> Shape:
    return tuple(map(operator.index, given)) if isinstance(given, Sequence) else (operator.index(given),)


class Context:
    """A device and a stream. `backend`: "host", "sim", "cuda", "cuda:N", "auto", or None (FERRY_BACKEND).

    It is also what the array API calls a device.
    """

    _latest_device: ClassVar["Context | None"] = None

    def __init__(self, backend: str | None = None) -> None:
        self._handle = _ferry.open(backend)
        self._lock = threading.RLock()  # a context is for one thread at a time, and calls release the GIL
        self.backend, self.device, self.stream, self._as_parameter_ = _ferry.describe_context(self._handle)
        if self.backend != "host":
            Context._latest_device = self

    def __repr__(self) -> str:
        return f"<ferry.Context on {self.backend}:{self.device}>"

    def sync(self) -> None:
        """Wait for the work queued on this context's stream."""
        _c.sync(self)

    def empty(self, shape: int | Sequence[int], dtype: AnyType = "float64") -> "Array":
        """An array from the context's pool, whose values are not set."""
        made: Array = _ferry.empty(self, self._handle, dtype_of(dtype).code, shape_of(shape))
        return made

    def zeros(self, shape: int | Sequence[int], dtype: AnyType = "float64") -> "Array":
        extents, kind = shape_of(shape), dtype_of(dtype)
        return adopt(
            self,
            made_by(_c.zeros, self, kind.stored_as, len(extents), numbers(ctypes.c_int64, extents)),
            kind,
        )

    def from_host(self, values: object) -> "Array":
        """Upload anything that numpy.asarray accepts."""
        given = module("numpy").asarray(values)
        packed = given.astype(given.dtype.newbyteorder("="), order="C", copy=False)
        made = self.empty(packed.shape, packed.dtype)
        _c.to_device(made, packed.ctypes.data, packed.nbytes)
        return made

    @property
    def allocations(self) -> int:
        """How often Ferry has taken memory of this device. A steady step adds none."""
        return int(self._memory_usage().allocations)

    @property
    def held_bytes(self) -> int:
        """The memory of this device that Ferry holds, with its pools and workspaces."""
        return int(self._memory_usage().bytes)

    def trim_pool(self) -> None:
        """Free the memory that results have given back to this context's pool."""
        _c.trim_pool(self)

    def _memory_usage(self) -> Any:
        usage = _c.MemoryUsage()
        _c.get_memory_usage(ctypes.byref(usage), self)
        return usage


def adopt(context: Context, address: int, dtype: DType | None = None) -> "Array":
    """The array that owns a new `ferry_array *`."""
    made: Array = _ferry.adopt(context, address, dtype.code if dtype else _c.array_dtype(address))
    return made


def borrow(context: Context, address: int, dtype: DType | None = None) -> "Array":
    """An array with the memory of a `ferry_array *` that stays its owner's."""
    layout = _c.array_ndim(address), _c.array_shape(address), _c.array_strides(address)
    return adopt(context, made_by(_c.strided_view, address, *layout, 0), dtype)


def live_rows(x: "Array") -> "Array | None":
    """The number of a counted view's live rows, on the device. None for any other array."""
    if not x._is_counted:
        return None
    return checked(module("ferry.xp").clip(adopt(x.device, made_by(_c.count_of, x)), 0, len(x)))


def _forward(name: str) -> Any:
    """A method that is the function of ferry.xp with this name."""

    def method(self: "Array", *arguments: Any, **options: Any) -> Any:
        return getattr(module("ferry.xp"), name)(self, *arguments, **options)

    method.__doc__ = f"See ferry.xp.{name}."
    return method


class Array(_ferry.ArrayBase):
    """An array on a context's device, by the array API standard. Other libraries' from_dlpack share it.

    Whatever gives Python a value, such as float(x), `if x` or print(x), downloads it: a ledger entry at that
    line.
    """

    __slots__ = ("__weakref__",)  # so that assigning to an attribute of NumPy's, such as x.flat, is an error
    __array_ufunc__ = None  # NumPy's operators then leave an Array to its own
    __hash__ = object.__hash__

    astype, sum, prod, mean, std, var = map(_forward, ("astype", "sum", "prod", "mean", "std", "var"))
    min, max, argmin, argmax, any, all = map(_forward, ("min", "max", "argmin", "argmax", "any", "all"))

    @property
    def dtype(self) -> DType:
        return BY_CODE[self._code]

    @property
    def device(self) -> Context:
        context: Context = self.context
        return context

    @property
    def _lock(self) -> Any:
        return self.context._lock

    @property
    def T(self) -> "Array":
        return self._view(self.shape[::-1], self._strides[::-1])

    @property
    def mT(self) -> "Array":
        return checked(module("ferry.xp").matrix_transpose(self))

    def _part(self, function: Callable[..., Any]) -> "Array":
        part = adopt(self.context, made_by(function, self))
        if self._is_read_only:
            _ferry.forbid_writing(part)
        return part

    @property
    def real(self) -> "Array":
        return self._part(_c.real_part) if self.dtype.kind == "c" else self

    @real.setter
    def real(self, value: Any) -> None:
        self.real[...] = value

    @property
    def imag(self) -> "Array":
        if self.dtype.kind == "c":
            return self._part(_c.imaginary_part)
        zeros = checked(module("ferry.xp").zeros_like(self))
        _ferry.forbid_writing(zeros)
        return zeros

    @imag.setter
    def imag(self, value: Any) -> None:
        self.imag[...] = value

    def _filled_mask(self, value: bool) -> "Array":
        return checked(module("ferry.xp").full_like(self, value, dtype=boolean))

    def _compare_across_signs(self, function: int, other: "Array") -> "Array":
        """No type holds both int64 and uint64. A negative value is the lesser, and the rest fit uint64."""
        is_signed = self.dtype.kind == "i"
        true_if_less = (_c.LESS, _c.LESS_EQUAL) if is_signed else (_c.GREATER, _c.GREATER_EQUAL)
        return _ferry.where(
            (self if is_signed else other) < 0,
            function in (*true_if_less, _c.NOT_EQUAL),
            _ferry.apply(function, self.astype(uint64, copy=False), other.astype(uint64, copy=False)),
        )

    def _view(self, shape: Sequence[int], strides: Sequence[int], offset: int = 0) -> "Array":
        made: Array = _ferry.view(self, tuple(shape), tuple(strides), offset)
        return made

    def _take(self, key: object) -> "Array":
        return checked(module("ferry._indexing").take(self, key))

    def _put(self, key: object, value: object) -> None:
        module("ferry._indexing").put(self, key, value)

    def copy(self) -> "Array":
        """A new packed array with these values."""
        made: Array = _ferry.counted_like(self.device.empty(self.shape, self.dtype), self)
        made[...] = self
        return made

    def reshape(self, *shape: Any) -> "Array":
        return checked(module("ferry.xp").reshape(self, shape[0] if len(shape) == 1 else shape))

    def axpy(self, alpha: float, x: "Array") -> None:
        """Queue self += alpha * x, as one kernel."""
        _c.axpy(self, alpha, checked(x))

    def to_host(self) -> Any:
        """Download into a new NumPy array."""
        values = module("numpy").empty(self.shape, self.dtype)
        _c.to_host(values.ctypes.data, self, values.nbytes)
        return values

    def to_device(self, device: Context | str, /, *, stream: Any = None) -> "Array":
        """The array on another context. Between two devices, that is a download and an upload."""
        target = context_of(device)
        if stream is not None:
            raise ValueError("a context has its own stream, so `stream` must be None")
        if target is self.context:
            return self
        if "host" not in (target.backend, self.context.backend) and (target.backend, target.device) != (
            self.context.backend,
            self.context.device,
        ):
            return target.from_host(self.to_host())
        made = target.empty(self.shape, self.dtype)
        with self._lock:
            _c.copy(made, self)
        return made

    def item(self) -> Any:
        """Download the one element, as a Python number."""
        if self.size != 1:
            raise ValueError(f"an array of {self.size} elements is not one number: use any, all or an index")
        return self.to_host().item()

    def tolist(self) -> Any:
        return self.to_host().tolist()

    def __bool__(self) -> bool:
        return bool(self.item())

    def __int__(self) -> int:
        return int(self.item())

    def __float__(self) -> float:
        return float(self.item())

    def __complex__(self) -> complex:
        return complex(self.item())

    def __index__(self) -> int:
        if self.dtype.kind not in "iu" or self.ndim:
            raise TypeError(f"only an integer array of no dimensions is an index, not {self!r}")
        return int(self.item())

    def __repr__(self) -> str:
        return f"<ferry.Array {self.dtype}{list(self.shape)} on {self.context.backend}>"

    def __str__(self) -> str:
        return str(self.to_host())

    def __format__(self, specification: str) -> str:
        return format(self.to_host(), specification)

    def __array__(self, dtype: object = None, copy: bool | None = None) -> NoReturn:
        raise TypeError("a ferry.Array does not become a NumPy array by itself: to_host() downloads it")

    def __reduce__(self) -> NoReturn:
        raise TypeError("a ferry.Array cannot be pickled: pickle its to_host(), or use ferry.save")

    def __copy__(self) -> "Array":
        return self.copy()

    def __deepcopy__(self, memo: object) -> "Array":
        return self.copy()

    def __len__(self) -> int:
        if not self.ndim:
            raise TypeError("an array of no dimensions has no length")
        return self.shape[0]

    def __iter__(self) -> Iterator["Array"]:
        return (self[i] for i in range(len(self)))

    def __contains__(self, value: Any) -> bool:
        return bool(checked(self == value).any())

    def __pos__(self) -> "Array":
        return self.copy()

    def __invert__(self) -> "Array":
        if self.dtype.kind not in "biu":
            raise TypeError(f"~ takes bools or integers, not {self.dtype}")
        all_bits: dict[str, int] = {"b": True, "i": -1, "u": 256**self.dtype.itemsize - 1}
        return self ^ all_bits[self.dtype.kind]

    def __matmul__(self, other: "Array", /) -> "Array":
        return checked(module("ferry.xp").matmul(self, other))

    def __imatmul__(self, other: "Array", /) -> "Array":
        product = self @ other
        if product.shape != self.shape:
            raise ValueError(f"an array of the shape {self.shape} cannot hold a product of {product.shape}")
        check_holds(self, product.dtype)
        self[...] = product
        return self

    def __array_namespace__(self, /, *, api_version: str | None = None) -> Any:
        if api_version not in (None, *API_VERSIONS):
            raise ValueError(
                f"Ferry has the array API's versions {', '.join(API_VERSIONS)}, not {api_version}"
            )
        return module("ferry.xp")

    def __dlpack_device__(self) -> tuple[int, int]:
        return _DLPACK_CUDA if self.context.backend == "cuda" else _DLPACK_CPU, self.context.device

    def __dlpack__(
        self,
        /,
        *,
        stream: int | None = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> object:
        if dl_device not in (None, self.__dlpack_device__()):
            raise BufferError(
                "Ferry only shares an array where it is, so that no copy is hidden: use to_host"
            )
        if self.context.backend == "host":
            self.context.sync()  # waits for nothing, but reports an index that was out of range
        try:
            return _ferry.to_dlpack(self.copy() if copy else self, stream or 0, (max_version or (0,))[0] >= 1)
        except UnavailableError as error:
            raise BufferError(str(error)) from None


_ferry.set_up(PACKAGE.encode(errors="replace"), Array)


def checked(given: object) -> Array:
    """ctypes would take any integer for an array's address."""
    if not isinstance(given, Array):
        raise TypeError(
            f"one of Ferry's arrays is needed, not {type(given).__name__}: asarray uploads others"
        )
    return given


def check_holds(out: Array, result: DType) -> None:
    """The rule of the in-place operators: a result may lose precision, but stays of its kind."""
    ranks = {"b": 0, "i": 1, "u": 1, "f": 2, "c": 3}
    if ranks[result.kind] > ranks[out.dtype.kind]:
        raise TypeError(f"an array of {out.dtype} cannot hold a result of {result}")


_shared_contexts: dict[str | None, Context] = {}


def shared_context(backend: str | None) -> Context:
    """The process's one context on a device. None is the default backend, as of its first use."""
    if backend not in _shared_contexts:
        opened = Context(backend)
        name = f"cuda:{opened.device}" if opened.backend == "cuda" else opened.backend
        _shared_contexts.setdefault(backend, _shared_contexts.setdefault(name, opened))
    return _shared_contexts[backend]


def context_of(device: Context | str | None) -> Context:
    return device if isinstance(device, Context) else shared_context(device)


def share(source: Any, context: Context | None, may_copy: bool) -> Array:
    kind, device = source.__dlpack_device__()
    on_gpu = kind in (_DLPACK_CUDA, _DLPACK_MANAGED)
    context = context or shared_context(f"cuda:{device}" if on_gpu else "host")
    stream = context.stream if on_gpu and context.backend == "cuda" else None
    try:
        capsule = source.__dlpack__(stream=stream, max_version=(1, 0))
    except TypeError:  # a library from before DLPack 1
        capsule = source.__dlpack__(stream=stream)
    made: Array = _ferry.from_dlpack(context, context._handle, capsule, may_copy)
    return made


def from_dlpack(source: Any, context: Context | None = None) -> Array:
    """Share the memory of an array of NumPy, CuPy, PyTorch or the like, after its queued work."""
    return share(source, context, may_copy=False)

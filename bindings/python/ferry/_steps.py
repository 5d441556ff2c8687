"""What a time loop uses beside arithmetic: graphs, mirrors, the stopwatch, checkpoints and dumps."""

import ctypes
import os
import sys
from dataclasses import dataclass
from typing import Any, Literal, get_args

from . import _c, _ferry
from ._arrays import Array, Context, adopt, borrow, checked, context_of, module
from ._calls import Handle, made_by, numbers
from ._rebinding import Snapshot
from ._support import FerryError, constant
from ._types import boolean, dtype_of

PathName = str | os.PathLike[str]
Access = Literal["read", "read_write", "overwrite"]
_ACCESSES = get_args(Access)


class Graph(Handle):
    """Work that is recorded once and replayed at the cost of one launch.

        with ferry.Graph() as step:     # records the block, and runs none of it
            x += dt * v
        step.replay()

    A replay uses the same arrays and Python numbers as the recording, and runs none of the block's Python.
    So a block that carries its state in a new array or float, as `x = x + 1` does, raises FerryError.
    `device` is the arrays' own, if that is not the default one.
    """

    def __init__(self, device: Context | str | None = None) -> None:
        super().__init__(context_of(device), 0, _c.graph_free)

    def __enter__(self) -> "Graph":
        if self._as_parameter_:
            raise FerryError("the graph has been recorded already")
        before, operands = Snapshot(sys._getframe(1)), list[object]()
        _c.capture_begin(self.context)
        _ferry.record_operands(operands)
        self._recording = before, operands
        return self

    def __exit__(self, failure: type[BaseException] | None, *rest: object) -> None:
        _ferry.record_operands()
        (before, operands), is_valid = self._recording, False
        del self._recording
        try:
            if not failure and (place := before.find_rebound(operands)):
                raise FerryError(
                    f"the graph's block uses `{place}` and then binds it to a new value, so each replay "
                    "would start from the old one: keep one array there from before the block, and update "
                    "it in place, with `+=` or `[...] =`"
                )
            is_valid = not failure
        finally:
            if is_valid:
                self._as_parameter_ = made_by(_c.capture_end, self.context)
            else:
                _c.capture_end(None, self.context)

    def replay(self) -> None:
        if not self._as_parameter_:
            raise FerryError("the graph has not been recorded: use it in a `with` first")
        _ferry.note_call(self.context._handle)
        _c.replay(self)


class Mirror(Handle):
    """A packed NumPy array and its twin on a device. It copies only when the side asked for is stale."""

    def __init__(self, values: Any, device: Context | str | None = None) -> None:
        if not isinstance(values, module("numpy").ndarray) or not (
            values.flags.carray and values.dtype.isnative
        ):
            raise TypeError(
                "a mirror needs a NumPy array that is writable, in C order and in the machine's byte order"
            )
        context, self._values, self._dtype = context_of(device), values, dtype_of(values.dtype)
        shape = numbers(ctypes.c_int64, values.shape)
        super().__init__(
            context,
            made_by(_c.mirror_create, context, self._dtype.stored_as, values.ndim, shape, values.ctypes.data),
            _c.mirror_free,
        )

    def host(self, access: Access) -> Any:
        _c.mirror_host(None, self, constant(access, _ACCESSES))
        return self._values

    def device(self, access: Access) -> Array:
        return borrow(self.context, made_by(_c.mirror_device, self, constant(access, _ACCESSES)), self._dtype)


@dataclass(frozen=True)
class TimerResult:
    """Seconds for each counted step."""

    steps: int
    mean: float
    least: float
    most: float
    deviation: float
    cpu_usage: float


class Stopwatch(Handle):
    """Named timers for a step loop, averaged over the steps after a warm-up; see <ferry/stopwatch.h>."""

    def __init__(
        self,
        device: Context | str | None = None,
        *,
        enabled: bool = False,
        sync: bool = True,
        warmup_steps: int = 0,
        print_every: int = 0,
    ) -> None:
        context = context_of(device)
        options = _c.StopwatchOptions(
            enabled=enabled, no_sync=not sync, warmup_steps=warmup_steps, print_every=print_every
        )
        super().__init__(
            context, made_by(_c.stopwatch_create, context, ctypes.byref(options)), _c.stopwatch_free
        )

    def enable(self, enabled: bool = True) -> None:
        _c.stopwatch_enable(self, enabled)

    def start(self, name: str, *, once: bool = False) -> None:
        _c.stopwatch_start(self, name.encode(), _c.ONCE if once else _c.PER_STEP)

    def stop(self, name: str) -> None:
        _c.stopwatch_stop(self, name.encode())

    def timer(self, name: str, *, once: bool = False) -> "_Timer":
        """A `with` block that starts and stops a timer."""
        return _Timer(self, name, once)

    def step(self) -> None:
        _c.stopwatch_step(self)

    def result(self, name: str) -> TimerResult:
        found = _c.TimerResult()
        _c.stopwatch_get_result(ctypes.byref(found), self, name.encode())
        return TimerResult(found.steps, found.mean, found.least, found.most, found.deviation, found.cpu_usage)

    def print(self) -> None:
        """To the standard error."""
        _c.stopwatch_print(self, ctypes.c_void_p.in_dll(ctypes.CDLL(None), "stderr"))


@dataclass(frozen=True)
class _Timer:
    stopwatch: Stopwatch
    name: str
    once: bool

    def __enter__(self) -> None:
        self.stopwatch.start(self.name, once=self.once)

    def __exit__(self, *exception: object) -> None:
        self.stopwatch.stop(self.name)


def save(path: PathName, array: Array) -> None:
    """Download an array into a .npy file, which is written whole or not at all."""
    _c.save(os.fsencode(path), checked(array))
    if array.dtype is boolean:  # the library has no bools, and wrote the type u1 in place of b1
        with open(path, "r+b") as file:
            file.seek(file.readline().index(b"u1"))
            file.write(b"b")


def load(path: PathName, device: Context | str | None = None) -> Array:
    """Upload a .npy file into a new array."""
    context = context_of(device)
    loaded = adopt(context, made_by(_c.load, context, os.fsencode(path)))
    is_mask = loaded.dtype == "uint8" and module("numpy").load(path, mmap_mode="r").dtype == bool
    return checked(loaded != 0) if is_mask else loaded


def load_into(array: Array, path: PathName) -> None:
    """Upload a .npy file into an array of the same type and shape, such as one that a graph uses."""
    _c.load_into(checked(array), os.fsencode(path))
    if array.dtype is boolean:  # the library takes a file of any bytes for it
        _c.binary_scalar(array, _c.NOT_EQUAL, array, 0)


def dump(name: str, step: int, array: Array) -> None:
    """Write the array, or compare it with an earlier run's, if dumping or comparing is on."""
    _c.dump(name.encode(), step, checked(array))


def configure_dumps(
    *, dump: PathName | None = None, compare: PathName | None = None, rtol: float = 0, atol: float = 0
) -> None:
    """Replace the settings --dump, --compare, --rtol and --atol."""
    folders = {"dump": dump and os.fsencode(dump), "compare": compare and os.fsencode(compare)}
    _c.configure_dumps(ctypes.byref(_c.DumpOptions(rtol=rtol, atol=atol, **folders)))

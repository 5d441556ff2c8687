"""A pytest plugin for transfer budgets. pytest loads it through the package's entry point.

@pytest.mark.transfer_budget(to_host=1)         # for the whole test, less its fixtures
def test_run(): ...

def test_step(transfer_budget):
    with transfer_budget(waits=0):              # for a block
        step()
"""

import ctypes
import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any

import pytest

from . import _ferry
from ._ledger import Kind, Reason, count_transfers, is_watching, watch_foreign
from ._support import UnavailableError


def _watch_other_libraries() -> bool:
    """Start CUPTI if CuPy, Numba or PyTorch is in use: a budget blind to their copies would always pass."""
    torch = sys.modules.get("torch")
    if "cupy" in sys.modules or "numba.cuda" in sys.modules or (torch and torch.cuda.is_available()):
        try:
            watch_foreign()
        except UnavailableError as error:
            pytest.fail(f"the transfer budget cannot see other libraries' copies: {error}", pytrace=False)
    return is_watching()


def _has_cuda_context() -> bool:
    """Importing a GPU library opens none. Until CUDA has started, these calls fail and change nothing."""
    try:
        driver = ctypes.CDLL("libcuda.so.1")
    except OSError:
        return False
    count, flags, is_active = ctypes.c_int(), ctypes.c_uint(), ctypes.c_int()
    driver.cuDeviceGetCount(ctypes.byref(count))
    for gpu in range(count.value):
        driver.cuDevicePrimaryCtxGetState(gpu, ctypes.byref(flags), ctypes.byref(is_active))
        if is_active.value:
            return True
    return False


def _why_unchecked(
    counter: count_transfers, calls_before: tuple[int, int], watches_others: bool
) -> str | None:
    """A counter sees other libraries' copies and not their kernels, so those may have used a GPU."""
    on_host, on_device = (now > then for now, then in zip(_ferry.count_calls(), calls_before, strict=True))
    kinds = {row.kind for row in counter.rows}
    if kinds - {Kind.HOST_COPY} or (on_device and not kinds):
        return None
    if on_host or kinds:
        return "its arrays are on the host backend, which has no transfers. Run it with FERRY_BACKEND=sim"
    if watches_others and _has_cuda_context():
        return None
    return "it used no device from this process's Python. Put the work on the arrays inside the budget"


@contextmanager
def _budget(
    *,
    to_host: int | None = 0,
    to_device: int | None = 0,
    waits: int | None = None,
    max_bytes: int | None = None,
    exempt: Reason = Reason.NONE,
) -> Iterator[count_transfers]:
    """Each limit is an inclusive maximum, and None is no limit."""
    __tracebackhide__ = True
    watches_others, calls_before = _watch_other_libraries(), _ferry.count_calls()
    with count_transfers(exempt=exempt) as counter:
        yield counter
    found = [
        ("downloads", counter.count(Kind.TO_HOST), to_host),
        ("uploads", counter.count(Kind.TO_DEVICE), to_device),
        ("waits", counter.count(Kind.WAIT), waits),
        ("bytes", counter.bytes(Kind.TO_HOST | Kind.TO_DEVICE), max_bytes),
    ]
    over = [
        f"{what}: {count}, of {most} allowed"
        for what, count, most in found
        if most is not None and count > most
    ]
    report = counter.report()
    if over:
        pytest.fail(f"over the transfer budget ({'; '.join(over)})\n{report}", pytrace=False)
    if reason := _why_unchecked(counter, calls_before, watches_others):
        pytest.fail(f"the transfer budget is unchecked, and proves nothing: {reason}", pytrace=False)


@pytest.fixture
def transfer_budget() -> Iterator[Callable[..., AbstractContextManager[count_transfers]]]:
    """transfer_budget(to_host=0, to_device=0, waits=None, max_bytes=None, exempt=...) limits a block."""
    unused: set[object] = set()

    @contextmanager
    def use(token: object, limits: dict[str, Any]) -> Iterator[count_transfers]:
        __tracebackhide__ = True
        unused.discard(token)
        with _budget(**limits) as counter:
            yield counter

    def make(**limits: Any) -> AbstractContextManager[count_transfers]:
        unused.add(token := object())
        return use(token, limits)

    yield make
    if unused:
        pytest.fail("a transfer budget is unchecked: write `with transfer_budget(...):`", pytrace=False)


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line(
        "markers",
        "transfer_budget(to_host=0, to_device=0, waits=None, max_bytes=None, exempt=...): "
        "limit the test's transfers",
    )


# pluggy 1.0 has only this kind of wrapper, which must not raise. So the budget goes around the test's own
# runtest, where its failure is the test's.
@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_call(item: pytest.Item) -> Iterator[None]:
    marker, runtest = item.get_closest_marker("transfer_budget"), item.runtest
    with pytest.MonkeyPatch.context() as patch:
        if marker:

            def run_within_budget() -> None:
                with _budget(*marker.args, **marker.kwargs):
                    runtest()

            patch.setattr(item, "runtest", run_within_budget)
        yield

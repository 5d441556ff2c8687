"""Ferry for Python: arrays, regions, timers, and the transfer ledger with Python call sites."""

import contextlib as _contextlib
import os as _os

from . import _c, _ferry, _support, kernels, particles, solvers, xp
from ._arrays import Array, Context, from_dlpack
from ._ferry import Region, region
from ._ledger import Kind, Reason, Transfers, count_transfers, guard, watch_foreign
from ._steps import Graph, Mirror, Stopwatch, TimerResult, configure_dumps, dump, load, load_into, save
from ._support import FerryError, ForbiddenError, MismatchError, NotConvergedError, UnavailableError
from ._timing import nvtx_range, timed_region

__version__ = _ferry.VERSION
__all__ = [
    "Array",
    "Context",
    "FerryError",
    "ForbiddenError",
    "Kind",
    "Reason",
    "Region",
    "Transfers",
    "UnavailableError",
    "count_transfers",
    "enable_tags",
    "from_dlpack",
    "guard",
    "nvtx_range",
    "profile_report",
    "region",
    "reset_profile",
    "save_profile",
    "timed_region",
    "watch_foreign",
    "Graph",
    "Mirror",
    "Stopwatch",
    "TimerResult",
    "configure_dumps",
    "dump",
    "load",
    "load_into",
    "save",
    "MismatchError",
    "NotConvergedError",
    "kernels",
    "particles",
    "solvers",
    "xp",
]


def enable_tags(selection: str) -> None:
    """Replace the selection of tags, such as "app, ferry, -ferry.copy"."""
    _c.enable_tags(_support.c_string(selection))


def profile_report() -> str:
    """The summary that is printed at exit, as of now."""
    return _ferry.report(None)


def save_profile(path: str | _os.PathLike[str]) -> None:
    """Save the profile, for `ferry report`."""
    _c.profile_save(_support.c_string(path))


def reset_profile() -> None:
    """Forget the profile so far, after a warm-up, say."""
    _c.profile_reset()


# If CUDA was initialised before this import, the driver never calls Ferry's injection hook, so start CUPTI
# here. The report says if this fails.
if _os.environ.get("FERRY_FOREIGN", "").lower() in ("1", "on", "yes", "true"):
    with _contextlib.suppress(UnavailableError):
        watch_foreign()

"""Which frames are a library's, so that a transfer's site is the line that called it. sites.c asks."""

import functools
import os
from types import CodeType

_INSTALLED = ("-packages/", "/lib/python3", "<frozen")


def _mentions_ferry(path: str) -> bool:
    try:
        with open(path, "rb") as file:
            return b"ferry" in file.read()
    except (OSError, ValueError):
        return False


@functools.cache
def _is_library_file(path: str) -> bool:
    if any(word in path for word in os.environ.get("FERRY_LIBRARIES", "").replace(",", " ").split()):
        return True
    return any(word in path for word in _INSTALLED) and not _mentions_ferry(path)


def is_library(code: CodeType) -> bool:
    """Installed code is a library's, unless it is written for Ferry, as an installed simulation is."""
    return _is_library_file(code.co_filename)

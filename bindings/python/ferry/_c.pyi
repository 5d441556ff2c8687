# bindings/python/generate_ctypes.py writes this module from the C headers, when the package is built.
from typing import Any

def __getattr__(name: str) -> Any: ...

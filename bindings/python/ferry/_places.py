"""The places where a program's objects hold others: variables, attributes, items and closures.

Reading them runs none of the program's code. Libraries that do not use Ferry count as having none.
"""

import collections
import inspect
import sys
import sysconfig
from types import CellType, FrameType, FunctionType, GeneratorType, MemberDescriptorType
from typing import Any

from ._arrays import Array
from ._support import PACKAGE

Place = tuple[bool, Any]  # whether it is an attribute or a variable, and its name or its key
Places = dict[Place, object]

PLAIN_TYPES = frozenset({int, float, complex, bool, str, bytes, type(None)})
_MOST_PLAIN_ITEMS = 100  # a longer collection of only numbers and text is data, and is not searched
_INSTALLED = tuple(sysconfig.get_path(name) for name in ("purelib", "platlib"))
_FIELDS = {CellType: ["cell_contents"], GeneratorType: ["gi_frame"], FunctionType: ["__defaults__"]}


def _is_data(values: Any) -> bool:
    return len(values) > _MOST_PLAIN_ITEMS and PLAIN_TYPES.issuperset(map(type, values))


def _named(fields: Any) -> Places:
    return {(True, name): value for name, value in list(fields.items())}


class PlaceFinder:
    """It remembers what it has learnt of modules and classes, so use one for a short time."""

    def __init__(self) -> None:
        package = sys.modules["ferry"]
        self._ferrys_own = {id(package), *(id(getattr(package, name)) for name in package.__all__)}
        self._libraries: dict[str, bool] = {}
        self._descriptors: dict[type, dict[str, Any]] = {}

    def is_library(self, names: dict[str, Any]) -> bool:
        """Whether these are the globals of Python's module, Ferry's, or an installed one without Ferry."""
        name, file = dict.get(names, "__name__"), str(dict.get(names, "__file__"))
        if "__spec__" not in names or not isinstance(name, str):
            return False
        if name.partition(".")[0] in sys.stdlib_module_names or file.startswith(PACKAGE):
            return True
        if name not in self._libraries:
            is_installed = file.startswith(_INSTALLED) or "/site-packages/" in file
            self._libraries[name] = is_installed and not any(
                type(value) is Array or id(value) in self._ferrys_own for value in list(names.values())
            )
        return self._libraries[name]

    def _is_library_class(self, kind: type) -> bool:
        module = sys.modules.get(str(getattr(kind, "__module__", "")))
        return self.is_library(getattr(module, "__dict__", {}))

    def is_third_party(self, holder: object) -> bool:
        """Whether its class is that of an installed library that ignores Ferry."""
        return self._is_library_class(type(holder)) and self._libraries.get(type(holder).__module__, False)

    def _descriptors_of(self, kind: type) -> dict[str, Any]:
        if kind not in self._descriptors:
            self._descriptors[kind] = {
                name: each
                for base in kind.__mro__
                for name, each in vars(base).items()
                if type(each) is MemberDescriptorType
                or name in _FIELDS.get(base, ())
                or (name in ("__dict__", "__class__") and inspect.isgetsetdescriptor(each))
            }
        return self._descriptors[kind]

    def _attributes(self, holder: object) -> Places:
        fields = {}
        for name, descriptor in self._descriptors_of(type(holder)).items():
            try:
                fields[name] = descriptor.__get__(holder)
            except (AttributeError, TypeError, ValueError):  # an empty slot or cell
                continue
        own = fields.pop("__dict__", None) or {}
        return {} if self.is_library(own) else _named(fields) | _named(own)

    def _items(self, holder: Any) -> Places:
        if issubclass(type(holder), dict):
            if self.is_library(holder) or _is_data(dict.values(holder)):
                return {}
            are_globals = "__builtins__" in holder
            return {(are_globals, key): value for key, value in list(dict.items(holder))}
        if not issubclass(type(holder), list | tuple | collections.deque) or _is_data(holder):
            return {}
        items = list(holder)
        places: Places = {(False, i): item for i, item in enumerate(items)}
        if items:
            places[False, -1] = items[-1]  # the place that `states.append(states[-1] + 1)` changes
        return places

    def places_of(self, holder: Any) -> Places:
        if type(holder) is FrameType:
            return _named(holder.f_locals)
        if not issubclass(type(holder), type):
            return self._attributes(holder) | self._items(holder)
        if self._is_library_class(holder):
            return {}
        return _named(vars(holder)) | {(True, "__bases__"): holder.__bases__}

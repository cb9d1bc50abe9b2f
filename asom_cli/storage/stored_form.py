"""The stored form of a file: plain values, arrays and `StoredObject`s, before any asom class is instantiated."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

SCALAR_TYPES = frozenset({bool, int, float, str, type(None)})

type StoredContent = dict[str, Any]
"""The top-level stored keys of a file and their values."""


@dataclass(slots=True)
class StoredObject:
    """An estimator or a dataclass instance, under the stored names of `storage.declarations`."""

    class_name: str
    fields: dict[str, Any]


def find_objects(value: Any, class_name: str | None = None) -> Iterator[StoredObject]:
    """Yield each `StoredObject` nested in `value`, parents first; with `class_name`, only those of that class."""
    if isinstance(value, StoredObject):
        if class_name in (None, value.class_name):
            yield value
        value = value.fields
    if isinstance(value, dict | list | tuple):
        for child in list(value.values() if isinstance(value, dict) else value):
            if type(child) not in SCALAR_TYPES:
                yield from find_objects(child, class_name)

"""Parsed JSON objects, as dicts or, where they are alike, as structs that cost half as much."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, repeat
from operator import attrgetter
from typing import Any

import msgspec

ABSENT = msgspec.UNSET
STRICT = msgspec.json.Decoder(float_hook=msgspec.Raw)
_SAMPLE_BYTES = 20_000
_MOST_FIELDS = 200  # a struct has room for every key, however few its object has


def decode_lines(data: bytes) -> list[Any]:
    """Structs if every line is an object that has only keys of the first lines."""
    sample = STRICT.decode_lines(data[: data.find(b"\n", _SAMPLE_BYTES) + 1])
    with suppress(ValueError, msgspec.ValidationError):
        if sample and all(type(record) is dict for record in sample):
            return msgspec.json.Decoder(_struct(sample), float_hook=msgspec.Raw).decode_lines(data)
    return STRICT.decode_lines(data)


def object_type(types: set[type]) -> type | None:
    return next((kind for kind in types if issubclass(kind, dict | msgspec.Struct)), None)


def members(objects: list[Any]) -> dict[str, Iterator[Any]]:
    """Each key with its value in every object, or `ABSENT`."""
    if objects and isinstance(objects[0], msgspec.Struct):
        fields = msgspec.structs.fields(objects[0])
        return {field.encode_name: map(attrgetter(field.name), objects) for field in fields}
    keys = dict.fromkeys(chain.from_iterable(objects))
    return {key: map(dict.get, objects, repeat(key), repeat(ABSENT)) for key in keys}


def _struct(sample: list[dict[str, Any]]) -> Any:
    """Raises ValueError for keys that a struct cannot have."""
    if len(found := members(sample)) > _MOST_FIELDS:
        raise ValueError("too many keys")
    fields: list[Any] = [
        (f"field_{position}", _field_type(list(values)), msgspec.field(default=ABSENT, name=key))
        for position, (key, values) in enumerate(found.items())
    ]
    return msgspec.defstruct("Object", fields, gc=False, forbid_unknown_fields=True)


def _field_type(sample: list[Any]) -> Any:
    """Structs and tuples, unlike dicts and lists, give the garbage collector nothing to do."""
    if any(inner := [value for value in sample if type(value) is dict]):
        return _struct(inner) | None
    return tuple | None if list in map(type, sample) else Any

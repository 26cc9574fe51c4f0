"""From the native module's JSON to the classes of `results`, by their annotations."""

from __future__ import annotations

import dataclasses
import functools
import types
import typing
from datetime import datetime, timedelta, timezone
from pathlib import Path
from typing import Any, TypeVar

T = TypeVar("T")

_EPOCH = datetime(1970, 1, 1, tzinfo=timezone.utc)
_LATEST = datetime.max.replace(tzinfo=timezone.utc)


def decode(kind: type[T], value: Any) -> T:
    """`value` as an instance of `kind`. Fields that the class lacks are left out."""
    return typing.cast(T, _convert(kind, value))


def _convert(kind: Any, value: Any) -> Any:
    origin = typing.get_origin(kind)
    if origin in (types.UnionType, typing.Union):
        return None if value is None else _convert(typing.get_args(kind)[0], value)
    if origin is tuple:
        item_kind = typing.get_args(kind)[0]
        return tuple(_convert(item_kind, item) for item in value or ())
    if kind is datetime:
        return _time(value)
    if kind is Path:
        return Path(value)
    if isinstance(kind, type) and dataclasses.is_dataclass(kind):
        return kind(**{name: _convert(field, value.get(name)) for name, field in _fields(kind).items()})
    return value


@functools.cache
def _fields(kind: Any) -> dict[str, Any]:
    return typing.get_type_hints(kind)


def _time(value: int | str) -> datetime:
    if isinstance(value, str):
        return datetime.fromisoformat(value.replace("Z", "+00:00"))
    try:
        return _EPOCH + timedelta(seconds=value)
    except OverflowError:
        # A forged anchor may claim any time, and must still get its verdict.
        return _LATEST

"""The rule by which a Python value becomes content.

Recorded commitments depend on this rule, so it never changes for a value that it already covers.

    str, bytes ───────────────────────────────────────────► its bytes ─► BLAKE3
    any other ─► JSON, with a tag for what JSON lacks ─► canonical JSON ─► BLAKE3

The library makes the canonical JSON and the digests.
"""

from __future__ import annotations

import base64
import dataclasses
import datetime
import decimal
import enum
import fractions
import ipaddress
import json
import math
import pathlib
import types
import uuid
from collections import deque
from collections.abc import Mapping, Set, ValuesView
from typing import Any

from . import _native
from ._errors import UsageError

MAX_EXACT_INTEGER = 2**53 - 1
# One level of a value takes up to three of JSON: a tag, its list, and a pair in that.
_MAX_DEPTH = _native.MAX_JSON_DEPTH - 3
_BYTES = (bytes, bytearray, memoryview)
_NAMED_BY_TEXT = (
    uuid.UUID,
    pathlib.PurePath,
    ipaddress.IPv4Address,
    ipaddress.IPv6Address,
    ipaddress.IPv4Network,
    ipaddress.IPv6Network,
)
_TAGS = frozenset(
    {"$bytes", "$str", "$int", "$float", "$decimal", "$fraction", "$complex"}
    | {"$date", "$time", "$datetime", "$timedelta", "$map", "$set", "$error", "$object"}
)

to_json = json.JSONEncoder(
    ensure_ascii=False, separators=(",", ":"), sort_keys=True, check_circular=False
).encode


def encode(value: object) -> bytes:
    """The bytes that stand for `value` as content, such as a file for `peaklog verify --input`.

    As in a tool's arguments, a part that the rule does not cover is given by its type's name alone.
    """
    return content_of(value, strict=False)[0]


def content_of(value: object, *, strict: bool) -> tuple[bytes, bool]:
    """The bytes for `value`, and whether they are JSON. With `strict`, a part with no rule is refused."""
    if not isinstance(value, (str, *_BYTES)):
        value = Converter(strict).convert(value)
        if not isinstance(value, str):
            return to_json(value).encode(), True
    if isinstance(value, str):
        return str.encode(value, "utf-8", "surrogatepass"), False
    return bytes(value), False


def digest_of(value: object, *, strict: bool) -> str:
    """The digest of `value`, as the recorder takes it."""
    content, is_json = content_of(value, strict=strict)
    # JSON that is too long to parse counts as bytes. The same value always gives the same text.
    if is_json and len(content) <= _native.MAX_JSON_BYTES:
        return "json:" + _native.digest(content, True)
    return "blake3:" + _native.digest(content, False)


class ListDigest:
    """The digest of a list's bytes, made one item at a time so that no item has to be kept."""

    def __init__(self) -> None:
        self._hasher = _native.Hasher()
        self._hasher.update(b"[")
        self._separator = b""

    def add(self, item: object) -> None:
        self._hasher.update(
            self._separator + to_json(Converter(strict=False).convert(item, depth=1)).encode()
        )
        self._separator = b","

    def finish(self) -> str:
        self._hasher.update(b"]")
        return "blake3:" + self._hasher.finish()


def _type_name(value: object) -> str:
    return f"{type(value).__module__}.{type(value).__qualname__}"


def _is_unicode(text: str) -> bool:
    try:
        return text.isascii() or bool(text.encode())
    except UnicodeEncodeError:
        return False


def _base64(content: bytes) -> str:
    return base64.b64encode(content).decode()


class Converter:
    """Turns one value into what `json` can write. It changes nothing, and consumes no iterator."""

    def __init__(self, strict: bool) -> None:
        self._strict = strict
        self._parents: set[int] = set()

    def convert(self, value: object, depth: int = 0) -> Any:
        if value is None or value is True or value is False:
            return value
        if isinstance(value, enum.Enum):
            return self.convert(value.value, depth)
        if isinstance(value, str):
            return value if _is_unicode(value) else {"$str": _base64(value.encode("utf-8", "surrogatepass"))}
        if isinstance(value, int):
            # Unlike str(), Decimal has no limit on the number of digits.
            return value if abs(value) <= MAX_EXACT_INTEGER else {"$int": f"{decimal.Decimal(value):f}"}
        if isinstance(value, float):
            return value if math.isfinite(value) else {"$float": float.__repr__(value)}
        if isinstance(value, _BYTES):
            return {"$bytes": _base64(bytes(value))}
        if id(value) in self._parents:
            return self._by_type(value, "contains itself")
        if depth >= _MAX_DEPTH or len(self._parents) >= 2 * _MAX_DEPTH:
            return self._by_type(value, f"is nested more than {_MAX_DEPTH} levels deep")
        self._parents.add(id(value))
        try:
            return self._compound(value, depth)
        except UsageError:
            raise
        except Exception as error:
            # The value's own code failed, such as a serializer or a field that was never set.
            return self._by_type(value, f"raised {type(error).__name__} when it was read")
        finally:
            self._parents.discard(id(value))

    def _compound(self, value: Any, depth: int) -> Any:
        if isinstance(value, (list, tuple, deque, ValuesView)):
            return [self.convert(item, depth + 1) for item in value]
        if isinstance(value, Mapping):
            return self._mapping(value, depth)
        if isinstance(value, Set):
            return {"$set": sorted((self.convert(item, depth + 2) for item in value), key=to_json)}
        if (simple := _simple(value)) is not None:
            return self.convert(simple, depth) if isinstance(simple, str) else simple
        kind = type(value)
        if hasattr(kind, "model_dump"):
            return self.convert(value.model_dump(), depth)
        if dataclasses.is_dataclass(kind):
            return self._mapping(
                {field.name: getattr(value, field.name) for field in dataclasses.fields(kind)}, depth
            )
        if hasattr(kind, "__attrs_attrs__"):
            return self._mapping(
                {field.name: getattr(value, field.name) for field in kind.__attrs_attrs__}, depth
            )
        if isinstance(value, types.SimpleNamespace):
            return self._mapping(vars(value), depth)
        if hasattr(kind, "tolist"):
            return self.convert(value.tolist(), depth)
        if isinstance(value, BaseException):
            return {"$error": self.convert([kind.__name__, str(value)], depth + 1)}
        if isinstance(value, complex):
            return {"$complex": self.convert([value.real, value.imag], depth + 1)}
        return self._by_type(value, "has no rule by which it is recorded")

    def _mapping(self, members: Mapping[Any, Any], depth: int) -> Any:
        has_text_keys = all(isinstance(key, str) and _is_unicode(key) for key in members)
        looks_tagged = len(members) == 1 and next(iter(members)) in _TAGS
        if has_text_keys and not looks_tagged:
            return {key: self.convert(item, depth + 1) for key, item in members.items()}
        pairs = (
            [self.convert(key, depth + 3), self.convert(item, depth + 3)] for key, item in members.items()
        )
        return {"$map": sorted(pairs, key=to_json)}

    def _by_type(self, value: object, why: str) -> Any:
        if self._strict:
            hint = "convert it to plain data, or let peaklog.encode(value) give that part by its type alone"
            raise UsageError("bad_value", f"a value of the type {_type_name(value)} {why}", hint)
        return {"$object": _type_name(value)}


def _simple(value: object) -> str | dict[str, Any] | None:
    """The form of a value that holds no other value, if its type has one."""
    if isinstance(value, datetime.datetime):
        return {"$datetime": value.isoformat()}
    if isinstance(value, datetime.date):
        return {"$date": value.isoformat()}
    if isinstance(value, datetime.time):
        return {"$time": value.isoformat()}
    if isinstance(value, datetime.timedelta):
        return {"$timedelta": [value.days, value.seconds, value.microseconds]}
    if isinstance(value, decimal.Decimal):
        return {"$decimal": str(value).upper()}
    if isinstance(value, fractions.Fraction):
        return {"$fraction": f"{value.numerator}/{value.denominator}"}
    # Pydantic's URLs, which `model_dump` leaves as they are, have `unicode_string`.
    if isinstance(value, _NAMED_BY_TEXT) or hasattr(type(value), "unicode_string"):
        return str(value)
    return None

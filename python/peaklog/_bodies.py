"""Which of an event's fields stay readable. Every other field leaves this process only as a digest."""

from __future__ import annotations

import enum
import os
import uuid
from collections.abc import Mapping
from typing import Any

from ._errors import UsageError
from ._values import Converter, digest_of

# The format's metadata. A field stays readable only if it also has the format's shape, so that an email's
# `subject` or an edit's `old` and `new` are not taken for metadata.
_NAMES = frozenset({"id", "principal", "on_behalf_of", "lease", "purpose", "model", "tool", "intent"})
_OBJECTS = {
    "subject": ("path", "commit", "patch_id"),
    "decision": ("effect", "rule"),
    "taint": ("external", "sensitivity"),
}
_FILE = ("path", "commit", "ranges", "digest")
# The recorder takes these for the kind and for content.
_RESERVED = frozenset({"kind", "input", "output", "private", "input_digest", "output_digest"})


def body_of(kind: str, fields: Mapping[str, object], public: Mapping[str, object] | None) -> dict[str, Any]:
    """The body to send for an event: metadata, the `public` fields, and digests of all the rest."""
    body: dict[str, Any] = {}
    private = []
    for name, value in fields.items():
        if name in ("input", "output"):
            body[f"{name}_digest"] = digest_of(value, strict=True)
            continue
        if value is None and (name in _NAMES or name in _OBJECTS):
            continue
        metadata, is_whole = _metadata(kind, name, value)
        if metadata is not None:
            body[name] = readable(metadata)
        if not is_whole:
            private.append({"name": name, "digest": digest_of(value, strict=True)})
    if private:
        body["private"] = private
    for name, value in (public or {}).items():
        if not isinstance(name, str) or name in _RESERVED or name in body:
            raise UsageError("usage", f"public= cannot have the field {name!r}, which is taken")
        body[name] = readable(value)
    return body


def readable(value: object) -> Any:
    """A value as it is stored in the clear."""
    return Converter(strict=True).convert(value)


def _metadata(kind: str, name: str, value: object) -> tuple[object, bool]:
    """The part of a field that is the format's metadata, if any, and whether that is all of it."""
    if name == "id":
        return value, True
    if name == "intent":
        # In any other kind of event, an intent in words is more likely a user's than a reference.
        is_reference = isinstance(value, int) or (isinstance(value, str) and kind == "outcome")
        return (value, True) if is_reference else (None, False)
    if name in _NAMES and isinstance(value, (str, enum.Enum, int, uuid.UUID)):
        text = value.value if isinstance(value, enum.Enum) else value
        return (text if isinstance(text, str) else str(text)), True
    if name in ("old", "new") and kind == "rewrite":
        return value, True
    if name in _OBJECTS and isinstance(value, Mapping):
        known = _only(value, _OBJECTS[name])
        return known or None, bool(known) and len(known) == len(value)
    if name in ("reads", "writes") and isinstance(value, (list, tuple)):
        files = [{"path": item} if isinstance(item, os.PathLike) else item for item in value]
        if all(isinstance(file, Mapping) and "path" in file for file in files):
            return [_only(file, _FILE) for file in files], all(set(file) <= set(_FILE) for file in files)
    return None, False


def _only(members: Mapping[Any, object], names: tuple[str, ...]) -> dict[str, object]:
    return {name: members[name] for name in names if name in members}

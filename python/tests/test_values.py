"""The rule for content. The expected texts are frozen: commitments in users' logs depend on them."""

from __future__ import annotations

import collections
import dataclasses
import datetime as dt
import decimal
import enum
import fractions
import ipaddress
import itertools
import json
import pathlib
import types
import uuid
from typing import Any

import pytest

import peaklog
from support import bodies, cli, intact


@dataclasses.dataclass
class Order:
    name: str
    items: tuple[int, ...]


class Colour(enum.Enum):
    RED = "red"


class Level(enum.IntEnum):
    HIGH = 3


Point = collections.namedtuple("Point", "x y")

RULE: list[tuple[object, bytes]] = [
    ("é\r\n", "é\r\n".encode()),
    (b"\xff\x00", b"\xff\x00"),
    (bytearray(b"ab"), b"ab"),
    ("\ud800", b"\xed\xa0\x80"),
    (None, b"null"),
    (True, b"true"),
    (1.5, b"1.5"),
    ([-0.0, 5e-324, 2.0**53, 1e21], b"[-0.0,5e-324,9007199254740992.0,1e+21]"),
    (["\x00\ufeff\uffff"], '["\\u0000\ufeff\uffff"]'.encode()),
    (ipaddress.ip_address("10.0.0.1"), b"10.0.0.1"),
    (1e300, b"1e+300"),
    (2**53 - 1, b"9007199254740991"),
    (2**53, b'{"$int":"9007199254740992"}'),
    (-(10**5000), b'{"$int":"-1' + b"0" * 5000 + b'"}'),
    (float("nan"), b'{"$float":"nan"}'),
    (float("-inf"), b'{"$float":"-inf"}'),
    ({"b": 1, "a": ["é"]}, '{"a":["é"],"b":1}'.encode()),
    ([b"\xff"], b'[{"$bytes":"/w=="}]'),
    (["\ud800"], b'[{"$str":"7aCA"}]'),
    (Point(1, 2), b"[1,2]"),
    ({2: "b", 1: "a"}, b'{"$map":[[1,"a"],[2,"b"]]}'),
    ({"$int": "9007199254740992"}, b'{"$map":[["$int","9007199254740992"]]}'),
    ({"$ref": "x"}, b'{"$ref":"x"}'),
    ({"b", "a"}, b'{"$set":["a","b"]}'),
    (Order("A-17", (1, 2)), b'{"items":[1,2],"name":"A-17"}'),
    (types.SimpleNamespace(a=1), b'{"a":1}'),
    (Colour.RED, b"red"),
    (Level.HIGH, b"3"),
    (dt.date(2026, 3, 1), b'{"$date":"2026-03-01"}'),
    (dt.datetime(2026, 3, 1, 9, tzinfo=dt.timezone.utc), b'{"$datetime":"2026-03-01T09:00:00+00:00"}'),
    (dt.time(9, 30), b'{"$time":"09:30:00"}'),
    (dt.timedelta(days=1, microseconds=2), b'{"$timedelta":[1,0,2]}'),
    (decimal.Decimal("12.50"), b'{"$decimal":"12.50"}'),
    (fractions.Fraction(1, 3), b'{"$fraction":"1/3"}'),
    (1 + 2j, b'{"$complex":[1.0,2.0]}'),
    (uuid.UUID(int=1), b"00000000-0000-0000-0000-000000000001"),
    ([pathlib.PurePosixPath("a/b")], b'["a/b"]'),
    (ValueError("no"), b'{"$error":["ValueError","no"]}'),
]


def test_each_value_has_its_frozen_bytes() -> None:
    assert [peaklog.encode(value) for value, _ in RULE] == [expected for _, expected in RULE]


def test_each_value_is_proven_by_itself_and_by_no_other(folder: peaklog.Log) -> None:
    with folder.run() as run:
        events = [run.record("value", input=value) for value, _ in RULE]
    receipts = [event.receipt(disclose=True) for event in events]
    for receipt, (value, _), (other, _) in zip(receipts, RULE, RULE[1:] + RULE[:1], strict=True):
        intact(folder, receipt, input=value)
        with pytest.raises(peaklog.Invalid, match="content_mismatch"):
            intact(folder, receipt, input=other)


def test_the_command_line_takes_json_content_in_any_layout(log: peaklog.Log) -> None:
    with log.run() as run:
        event = run.record("step", input=Order("A-17", (1, 2)), note={"b": 1.0, "a": None})
    event.receipt(disclose=True).save("event.peak.json")
    pathlib.Path("input.json").write_text(json.dumps({"name": "A-17", "items": [1, 2]}, indent=4))
    pathlib.Path("note.json").write_text('{ "a": null, "b": 1 }')
    shown = ["--input", "input.json", "--private", "note=note.json"]
    assert cli("verify", "event.peak.json", *shown, "--no-time", "--origin", log.origin).startswith("intact")


def nested(depth: int, wrap: Any) -> object:
    value: object = 1
    for _ in range(depth):
        value = wrap(value)
    return value


def unrecordable() -> list[object]:
    cycle: list[object] = []
    cycle.append(cycle)
    wraps = [lambda it: [it], lambda it: {1: it}, lambda it: types.SimpleNamespace(a=it)]
    return [object(), itertools.count(), cycle, *(nested(400, wrap) for wrap in wraps)]


def test_a_value_with_no_rule_is_refused_where_it_is_named(folder: peaklog.Log) -> None:
    with folder.run() as run:
        for value in unrecordable():
            with pytest.raises(peaklog.NotRecorded) as raised:
                run.record("step", input=value)
            assert raised.value.code == "bad_value"
    assert bodies(folder, run.id, "step") == []


def test_a_tool_takes_any_value_and_no_other_object_passes_for_it(folder: peaklog.Log) -> None:
    @folder.tool
    def echo(value: object) -> object:
        return value

    with folder.run() as run:
        for value in unrecordable():
            assert echo(value) is value
    assert [body["status"] for body in bodies(folder, run.id, "outcome")] == ["ok"] * 6
    receipt = run.receipt(1, disclose=True)
    with pytest.raises(peaklog.UsageError, match="bad_value"):
        intact(folder, receipt, input={"value": object()})
    intact(folder, receipt, input=peaklog.encode({"value": object()}))


def test_json_too_long_to_parse_is_committed_to_as_bytes(
    folder: peaklog.Log, monkeypatch: pytest.MonkeyPatch
) -> None:
    monkeypatch.setattr("peaklog._native.MAX_JSON_BYTES", 10)
    with folder.run() as run:
        event = run.record("step", input={"b": "long enough", "a": 1})
    assert bodies(folder, run.id, "step")[0]["input"]["form"] == "bytes"
    intact(folder, event.receipt(disclose=True), input={"a": 1, "b": "long enough"})

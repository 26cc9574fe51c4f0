"""What stays readable, and what never leaves the process."""

from __future__ import annotations

import json
import time
import urllib.error
import urllib.request
from pathlib import Path
from typing import Any

import pytest

import peaklog
from support import Proxy, bodies, intact, token

SECRET = "the patient's secret"


def test_no_content_reaches_a_node_or_its_store(remote: peaklog.Log, proxy: Proxy) -> None:
    @remote.tool(approve=lambda _: peaklog.Decision(True, "nurse", reason=SECRET))
    def fail(note: str) -> None:
        raise ValueError(note)

    with pytest.raises(ValueError, match="secret"), remote.run(principal="bot", context=SECRET) as run:
        event = run.record("llm_call", input=SECRET, output={"text": SECRET}, messages=[{"content": SECRET}])
        run.record(
            "email", subject=SECRET, old=SECRET, new=SECRET, decision=SECRET, writes=[SECRET], intent=SECRET
        )
        run.record("odd", model={"name": SECRET}, private={"a": SECRET}, input_digest=SECRET, kind=SECRET)
        run.record("gate_decision", decision={"effect": "deny", "why": SECRET})
        run.read("https://example.com/notes", content=SECRET)
        remote.stamp_value(SECRET)
        fail(SECRET)
    intact(remote, run.prove(SECRET), content=SECRET)

    assert len(proxy.requests) > 10
    assert not any(b"secret" in request for request in proxy.requests)
    assert "secret" not in run.export(disclose=True).read_text()
    report = intact(remote, event.receipt(disclose=True), private={"messages": [{"content": SECRET}]})
    assert report.matched_content == ("private.messages",)


def test_metadata_and_public_fields_stay_readable(log: peaklog.Log) -> None:
    now = time.time_ns()
    with log.run() as run:
        run.record(
            "gate_decision",
            id="gate-1",
            model="m-1",
            principal="gate",
            lease=None,
            subject={"path": Path("a.py")},
            decision={"effect": "deny", "rule": "r-1", "why": "no"},
            at=now,
            public={"tokens": 12, "started": now},
        )
    [body] = bodies(log, run.id, "gate_decision")
    assert sorted(body.pop("private")) == ["at", "decision"]
    assert body == {
        "id": "gate-1",
        "model": "m-1",
        "principal": "gate",
        "subject": {"path": "a.py"},
        "decision": {"effect": "deny", "rule": "r-1"},
        "tokens": 12,
        "started": {"$int": str(now)},
    }


@pytest.mark.parametrize("name", ["input", "output", "private", "kind", "input_digest", "model"])
def test_public_cannot_take_a_name_that_has_a_meaning(folder: peaklog.Log, name: str) -> None:
    with folder.run() as run, pytest.raises(peaklog.NotRecorded, match="is taken"):
        run.record("step", model="m-1", public={name: "x"})


def test_a_tool_shows_only_the_arguments_that_are_marked(folder: peaklog.Log) -> None:
    def refund(order: str, card: str) -> None: ...

    with folder.run() as run:
        folder.tool(refund, public=["order"])("A-17", "4111")
    assert bodies(folder, run.id, "intent")[0]["arguments"] == {"order": "A-17"}
    with pytest.raises(peaklog.UsageError, match="no parameter"):
        folder.tool(refund, public=["oder"])


def test_a_receipt_has_salts_only_if_asked(folder: peaklog.Log) -> None:
    with folder.run() as run:
        event = run.record("step", input="a", output="b")
    with pytest.raises(peaklog.UsageError, match="does not disclose"):
        intact(folder, event.receipt(), input="a")
    only_output = run.prove("b")
    intact(folder, only_output, output="b")
    with pytest.raises(peaklog.UsageError, match="does not disclose"):
        intact(folder, only_output, input="a")


def test_no_error_or_repr_holds_a_token_or_a_url(dead_url: str) -> None:
    log = peaklog.connect(dead_url.replace("//", "//user:hunter2@"), token="peaklog_hunter2", timeout=0.1)
    with pytest.raises(peaklog.NotRecorded) as raised:
        log.run()
    assert "hunter2" not in f"{raised.value!r} {raised.value} {raised.value.__cause__!r} {log!r}"


DIGEST = "ab" * 32


@pytest.mark.parametrize(
    "fields",
    [
        {"input_digest": "json:ab"},
        {"private": []},
        {"private": [{"name": "a"}]},
        {"private": [{"name": "a", "digest": DIGEST}, {"name": "a", "digest": DIGEST}]},
    ],
)
def test_a_node_refuses_digests_that_are_malformed(node: str, fields: dict[str, Any]) -> None:
    headers = {"Authorization": f"Bearer {token('agent', 'write')}"}
    request = urllib.request.Request(
        f"{node}/v1/events", json.dumps({"kind": "a", **fields}).encode(), headers
    )
    with pytest.raises(urllib.error.HTTPError) as raised:
        urllib.request.urlopen(request)
    with raised.value as reply:
        assert json.load(reply)["code"] == "bad_event"

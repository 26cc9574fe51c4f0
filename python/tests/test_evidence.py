"""Stamping, anchoring, verifying and auditing, on Anvil."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Iterator
from datetime import datetime, timedelta, timezone
from pathlib import Path
from typing import Any

import pytest

import peaklog
from support import ROOT, cli, run, serve, skip, token, tool


@pytest.fixture(params=["folder", "node"])
def anchoring(request: pytest.FixtureRequest, folder: peaklog.Log, chain: str) -> Iterator[peaklog.Log]:
    """A log that is on Anvil, reached in each way in turn."""
    if request.param == "folder":
        yield folder
        return
    settings = Path(".peaklog/peaklog.toml")
    settings.write_text(settings.read_text() + 'interval = "1s"\n')
    with serve() as url:
        yield peaklog.connect(url, token=token("agent", "write", "read"), timeout=60)


def test_a_file_is_pending_then_proven_and_a_changed_one_is_invalid(
    anchoring: peaklog.Log, dead_url: str
) -> None:
    log = anchoring
    report = Path("report.txt")
    report.write_text("Q3 results")
    pending = log.stamp(report)
    assert (pending.index, pending.anchored, pending.origin) == (1, False, log.origin)
    with pytest.raises(peaklog.Pending) as raised:
        peaklog.verify(report)
    assert "log.upgrade" in str(raised.value)

    [anchor] = log.anchor(wait=True, timeout=60)
    assert (anchor.size, anchor.final) == (2, True)
    assert log.upgrade(report) == peaklog.Receipt.load("report.txt.peak.json")
    proof = peaklog.verify(report, origin=log.origin, log_id=log.status().chains[0].log_id)
    assert (proof.verdict, proof.chain_id, proof.path) == ("proven", 31337, report)
    assert proof.time is not None
    assert abs(proof.time - datetime.now(timezone.utc)) < timedelta(hours=1)
    assert "test_chain" in [gap.code for gap in proof.not_checked]
    assert peaklog.verify(report, receipt=log.upgrade(pending)).time == proof.time
    assert peaklog.verify(report, receipt=log.prove(report)).time == proof.time

    with pytest.raises(peaklog.Unchecked, match="chain_unreachable"):
        peaklog.verify(report, rpc_url=dead_url)
    with pytest.raises(peaklog.Invalid, match="signature_invalid"):
        peaklog.verify(report, origin="0x" + "11" * 32)
    report.write_text("Q3 resultz")
    for receipt in (None, log.upgrade(pending)):
        with pytest.raises(peaklog.Invalid, match="digest_mismatch"):
            peaklog.verify(report, receipt=receipt)
    with pytest.raises(peaklog.Error, match="replace=True"):
        log.stamp(report)
    assert log.stamp(report, replace=True).index == 2


def test_an_event_verifies_in_python_the_command_line_typescript_and_on_chain(
    anchoring: peaklog.Log, chain: str
) -> None:
    log = anchoring
    prompt = {"messages": ["Refund?"], "at": 2**60}
    with log.run() as agent:
        call = agent.record("llm_call", input=prompt, note="private")
    log.anchor(wait=True, timeout=60)
    receipt = call.receipt(disclose=True, wait=True, timeout=60)
    proof = peaklog.verify(receipt, input=prompt, private={"note": "private"}, origin=log.origin)
    assert proof.time is not None
    seconds = int(proof.time.timestamp())
    assert peaklog.verify(agent.export()).time == proof.time

    receipt.save("call.peak.json")
    Path("prompt.json").write_bytes(peaklog.encode(prompt))
    assert json.loads(cli("verify", "call.peak.json", "--input", "prompt.json", "--json"))["time"] == seconds

    call_data = json.loads(cli("calldata", "call.peak.json", "--json"))
    assert (
        int(
            run(tool("cast"), "call", call_data["to"], cli("calldata", "call.peak.json"), "--rpc-url", chain),
            16,
        )
        == seconds
    )

    loader = ROOT / "web/node_modules/tsx/dist/loader.mjs"
    if not loader.exists():
        skip("web/node_modules is not installed")
    script = f"""
        import {{ readFileSync as read }} from "node:fs";
        import {{ verify }} from {json.dumps(str(ROOT / "web/src/index.ts"))};
        const content = {{ input: read("prompt.json"), private: {{ note: "private" }} }};
        const rpcUrls = [process.env.ETH_RPC_URL];
        console.log((await verify(read("call.peak.json"), {{ content, rpcUrls }})).time);
    """
    assert run(tool("node"), "--import", loader, "--input-type=module", "--eval", script) == str(seconds)


def test_an_audit_asks_for_every_run(anchoring: peaklog.Log) -> None:
    log = anchoring
    Path("runs").mkdir()
    for name in ("a", "b"):
        log.run(name).seal()
    log.anchor(wait=True, timeout=60)
    log.join("a").export("runs/a.peak.jsonl")
    file = log.export("log.peaklog.jsonl")
    assert (log.audit().verdict, peaklog.audit(file, origin=log.origin).runs) == ("proven", 2)
    with pytest.raises(peaklog.Error) as raised:
        peaklog.audit(file, runs="runs")
    assert isinstance(raised.value.report, peaklog.results.AuditReport)
    assert raised.value.report.missing_runs == ("b",)
    log.join("b").export("runs/b.peak.jsonl")
    assert peaklog.audit(file, runs="runs", since=datetime(2020, 1, 1, tzinfo=timezone.utc)).runs == 2


def test_an_audit_takes_a_pack(anchoring: peaklog.Log) -> None:
    anchoring.run("a").seal()
    anchoring.anchor(wait=True, timeout=60)
    Path("pack/runs").mkdir(parents=True)
    anchoring.export("pack/log.peaklog.jsonl")
    Path("pack/peaklog-pack.json").write_text('{"format": "peaklog-pack/1", "to": "2100-01-01T00:00:00Z"}')
    with pytest.raises(peaklog.Invalid, match="run_missing"):
        peaklog.audit("pack")
    anchoring.join("a").export("pack/runs/a.peak.jsonl")
    since = datetime(2020, 1, 1, tzinfo=timezone.utc)
    until = datetime(2100, 1, 1, tzinfo=timezone.utc)
    report = peaklog.audit("pack", since=since)
    assert report.runs == 1
    assert report.period == peaklog.results.Period(since, until)
    assert report.claimed_period == peaklog.results.Period(None, until)


def test_a_wait_ends_at_its_timeout(folder: peaklog.Log, chain: str) -> None:
    Path("a").write_text("a")
    with pytest.raises(peaklog.Pending, match="not_anchored"):
        folder.stamp("a", wait=True, timeout=0.1)
    assert peaklog.Receipt.load("a.peak.json").index == 1


def test_a_log_on_no_chain_does_not_wait_for_an_anchor(log: peaklog.Log) -> None:
    with pytest.raises(peaklog.UsageError, match="no_chain"):
        log.anchor()


def test_folders_are_stamped_upgraded_and_verified_whole(folder: peaklog.Log, chain: str) -> None:
    Path("docs/deep").mkdir(parents=True)
    for name in ("docs/a", "docs/deep/b"):
        Path(name).write_text(name)
    assert [(str(file.path), file.index) for file in folder.stamp_all("docs")] == [
        ("docs/a", 1),
        ("docs/deep/b", 2),
    ]
    folder.anchor(wait=True)
    assert [file.anchored for file in folder.upgrade_all(["docs"])] == [True, True]
    assert len(peaklog.verify_all("docs")) == 2
    Path("docs/a").unlink()
    Path("docs/deep/b").write_text("changed")
    with pytest.raises(peaklog.Invalid, match=r"docs/deep/b.*and 1 more failed"):
        peaklog.verify_all("docs")


def test_values_and_digests_are_stamped(log: peaklog.Log) -> None:
    pins: peaklog.Pins = {"origin": log.origin, "check_time": False}
    receipts = {
        "a": log.stamp_value("a"),
        (1, 2): log.stamp_value([1, 2]),
        b"c": log.stamp_digest(hashlib.sha256(b"c").hexdigest().upper(), kind="sha256"),
    }
    for value, receipt in receipts.items():
        receipt.save("value.peak.json", replace=True)
        for evidence in (receipt, Path("value.peak.json")):
            assert "file" not in [
                gap.code for gap in peaklog.verify(evidence, content=value, **pins).not_checked
            ]
            with pytest.raises(peaklog.Invalid, match="digest_mismatch"):
                peaklog.verify(evidence, content=7, **pins)
    with pytest.raises(peaklog.Conflict, match="replace=True"):
        receipts["a"].save("value.peak.json")


@pytest.mark.parametrize(
    "options",
    [
        {"origin": None},
        {"origin": ""},
        {"origin": "0x12"},
        {"origin": False},
        {"log_id": []},
        {"key": "0x1234"},
        {"check_time": False},
        {"check_time": None},
        {"finality": "soon"},
        {"input": "a stamp has none"},
    ],
)
def test_an_option_that_would_check_nothing_is_refused(folder: peaklog.Log, options: dict[str, Any]) -> None:
    with pytest.raises(peaklog.UsageError):
        peaklog.verify(folder.stamp_value(1), **options)


def test_a_misspelt_pin_is_refused(folder: peaklog.Log) -> None:
    with pytest.raises(TypeError, match="orign"):
        peaklog.verify(folder.stamp_value(1), orign=folder.origin)  # type: ignore[call-arg]


def test_an_events_receipt_proves_no_file(folder: peaklog.Log) -> None:
    Path("report.txt").write_text("Q3")
    receipt = folder.run().receipt(0)
    receipt.save("report.txt.peak.json")
    for beside in (None, receipt):
        with pytest.raises(peaklog.UsageError):
            peaklog.verify("report.txt", receipt=beside, origin=folder.origin, check_time=False)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_receipt_is_read_as_people_save_it(folder: peaklog.Log, encoding: str) -> None:
    receipt = folder.stamp_value(1)
    saved = receipt.text.replace("\n", "\r\n").encode(encoding)
    Path("saved.json").write_bytes(saved)
    assert peaklog.Receipt.parse(saved) == peaklog.Receipt.load("saved.json") == receipt


def test_explain_and_influenced_lead_between_a_read_and_a_commit(log: peaklog.Log) -> None:
    Path("policy.md").write_text("Be kind.")
    with log.run(principal="bot", lease="lease-7") as agent:
        agent.read("policy.md", ranges=[(0, 2)])
        agent.read("https://user:password@example.com/page?key=1")
        with agent.act("commit", approve=lambda _: peaklog.Decision(True, "manager")):
            agent.record("commit", subject={"commit": "91ce3a7"}, writes=[Path("src/a.py")])
    [record] = log.explain("91ce3a7").records
    assert (record.run, record.principal, record.writes[0].path) == (agent.id, "bot", "src/a.py")
    assert [read.path for read in record.manifest.reads] == ["policy.md", "https://example.com/page"]
    assert record.manifest.reads[0].ranges == ((0, 2),)
    assert record.approvals[0].body["principal"] == "manager"
    assert record.lease is not None
    assert record.lease.id == "lease-7"
    Path("policy.md").rename("moved.md")
    assert [commit.commit for commit in log.influenced("moved.md").commits] == ["91ce3a7"]
    with pytest.raises(peaklog.NotFound):
        log.explain("0000000")


def test_runs_are_listed_by_filter(log: peaklog.Log) -> None:
    log.run("a", principal="bot").seal()
    log.run("b", on_behalf_of="customer", continues="a", writers=["other"])
    hour_ago = datetime.now(timezone(timedelta(hours=2))) - timedelta(hours=1)
    assert [summary.run for summary in log.runs(newest_first=True, since=hour_ago)] == ["b", "a"]
    assert [summary.run for summary in log.runs(until=hour_ago)] == []
    assert [summary.run for summary in log.runs(principal="bot")] == ["a"]
    assert [summary.continues for summary in log.runs(state="open", on_behalf_of="customer")] == ["a"]
    assert log.show("b").writers == ("other",)

"""A log with no wallet of its own: a member of a hub, and a tenant that a hub hosts."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

import pytest

import peaklog
from support import cli, secret_in, serve, token


@pytest.fixture
def hub(anvil: str, monkeypatch: pytest.MonkeyPatch) -> Iterator[str]:
    """The URL of a hub in the folder `hub`."""
    monkeypatch.setenv("ETH_RPC_URL", anvil)
    cli("init", "--hub", "--dir", "hub")
    cli("deploy", "--broadcast", "--dir", "hub")
    settings = Path("hub/peaklog.toml")
    settings.write_text(settings.read_text() + 'interval = "1s"\n')
    with serve("hub") as url:
        yield url


def record_and_prove(log: peaklog.Log, hub_url: str) -> None:
    with log.run() as run:
        call = run.record("llm_call", input="Refund?")
    [anchored] = log.anchor(wait=True, timeout=60)
    assert (anchored.size, anchored.final) == (3, True)
    [hub] = log.status().hubs
    proof = peaklog.verify(call.receipt(disclose=True), input="Refund?", log_id=hub.logs[0].log_id)
    assert proof.anchors[0].via is not None
    assert proof.anchors[0].via.hub == hub.origin
    assert log.audit(hub=hub_url, origin=log.origin).verdict == "proven"
    assert log.audit(origin=log.origin).verdict == "proven"
    with pytest.raises(peaklog.Unchecked, match="hub="):
        peaklog.audit(log.export("log.peaklog.jsonl"), origin=log.origin)
    assert str(proof).startswith("proven: ")
    assert "\nnot checked: " in str(proof)


def test_a_member_anchors_through_its_hub(
    folder: peaklog.Log, hub: str, monkeypatch: pytest.MonkeyPatch
) -> None:
    made = cli("token", "create", "member", "--scope", "member", "--origin", folder.origin, "--dir", "hub")
    monkeypatch.setenv("PEAKLOG_HUB_TOKEN", secret_in(made))
    cli("join", hub)
    record_and_prove(folder, hub)


def test_a_tenant_has_the_same_calls(hub: str) -> None:
    cli("tenant", "create", "acme", "--dir", "hub")
    tenant = peaklog.connect(
        f"{hub}/logs/acme/", token=token("agent", "write", "read", folder="hub/logs/acme")
    )
    assert tenant.origin != peaklog.connect(hub).origin
    record_and_prove(tenant, hub)

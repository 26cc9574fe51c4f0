"""A log whose folder stands for a schema in PostgreSQL."""

from __future__ import annotations

import multiprocessing
import subprocess
from collections.abc import Iterator
from pathlib import Path

import pytest

import peaklog
from support import MAX_WAIT, ROOT, cli, kinds, skip


@pytest.fixture
def database(monkeypatch: pytest.MonkeyPatch) -> Iterator[subprocess.Popen[str]]:
    """A server at `PEAKLOG_DATABASE_URL`. It stops when its input is closed."""
    script = ROOT / "script/with-postgres"
    if subprocess.run([script, "--find"], capture_output=True, check=False).returncode != 0:
        skip("PostgreSQL's server is not installed")
    command = [str(script), "sh", "-c", 'echo "$PEAKLOG_DATABASE_URL"; cat']
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as server:
        assert server.stdout is not None
        monkeypatch.setenv("PEAKLOG_DATABASE_URL", server.stdout.readline().strip())
        yield server


def record_step(run: peaklog.Run) -> None:
    run.record("step")


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_it_records_across_a_fork_proves_and_acts_only_while_the_database_is_up(
    database: subprocess.Popen[str], anvil: str, monkeypatch: pytest.MonkeyPatch
) -> None:
    monkeypatch.setenv("ETH_RPC_URL", anvil)
    cli("init", "--store", "postgres")
    cli("deploy", "--broadcast")
    with peaklog.open() as log:
        with log.run() as run:
            with run.act("refund", input="Order 17"):
                pass
            child = multiprocessing.get_context("fork").Process(target=record_step, args=(run,))
            child.start()
            child.join(MAX_WAIT)
            assert child.exitcode == 0
        assert kinds(log, run.id) == ["intent", "outcome", "step"]
        assert not Path(".peaklog/log.sqlite").exists()

        log.anchor(wait=True, timeout=MAX_WAIT)
        assert peaklog.verify(run.prove("Order 17"), input="Order 17", origin=log.origin).verdict == "proven"

        later = log.run()
        database.communicate(timeout=MAX_WAIT)
        with pytest.raises(peaklog.NotRecorded) as raised, later.act("refund"):
            pytest.fail("it acted with no record")
        assert raised.value.code == "store_unreachable"
        assert "postgres://" not in str(raised.value)

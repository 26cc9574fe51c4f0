from __future__ import annotations

import os
import socket
import threading
from collections.abc import Iterator
from pathlib import Path

import pytest

import peaklog
from support import Proxy, cli, serve, server, token, tool


@pytest.fixture(scope="session")
def dead_url() -> Iterator[str]:
    """A URL that refuses connections. The port is held, so nothing else can take it."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{held.getsockname()[1]}"


@pytest.fixture(autouse=True)
def own_surroundings(tmp_path: Path, monkeypatch: pytest.MonkeyPatch, dead_url: str) -> None:
    """An empty folder and home, and no setting that leads to anyone else's log, chain or tracing service."""
    for name in list(os.environ):
        if (
            name.startswith(("PEAKLOG_", "ETH_", "LANGSMITH_", "LANGCHAIN_", "OPENAI_"))
            or "proxy" in name.lower()
        ):
            monkeypatch.delenv(name)
    monkeypatch.setenv("ETH_RPC_URL", dead_url)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def folder() -> Iterator[peaklog.Log]:
    """The log in `.peaklog`."""
    with peaklog.open(create=True) as log:
        yield log


@pytest.fixture(scope="session")
def anvil() -> Iterator[str]:
    with server(tool("anvil"), "--host", "127.0.0.1", "--port", "0") as url:
        yield url


@pytest.fixture
def chain(folder: peaklog.Log, anvil: str, monkeypatch: pytest.MonkeyPatch) -> str:
    """Puts the log in `.peaklog` on Anvil, and gives the RPC's URL."""
    monkeypatch.setenv("ETH_RPC_URL", anvil)
    cli("deploy", "--broadcast")
    return anvil


@pytest.fixture
def node(folder: peaklog.Log) -> Iterator[str]:
    """The URL of a node that serves the log in `.peaklog`."""
    with serve() as url:
        yield url


@pytest.fixture
def proxy(node: str) -> Iterator[Proxy]:
    with Proxy(node) as proxy:
        threading.Thread(target=proxy.serve_forever, args=(0.01,)).start()
        yield proxy
        proxy.open_gate.set()
        proxy.shutdown()


@pytest.fixture
def remote(proxy: Proxy) -> peaklog.Log:
    """The log in `.peaklog`, through the proxy."""
    return peaklog.connect(proxy.url, token=token("agent", "write", "read"), timeout=60)


@pytest.fixture
def impatient(proxy: Proxy) -> peaklog.Log:
    """As `remote`, for a test that takes the node away. It stops retrying soon."""
    return peaklog.connect(proxy.url, token=token("hasty", "write", "read"), timeout=2)


@pytest.fixture(params=["folder", "node"])
def log(request: pytest.FixtureRequest, folder: peaklog.Log) -> peaklog.Log:
    """The log in `.peaklog`, reached in each way in turn."""
    if request.param == "folder":
        return folder
    return peaklog.connect(request.getfixturevalue("node"), token=token("agent", "write", "read"), timeout=60)

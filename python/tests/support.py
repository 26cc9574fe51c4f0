"""The real parts that tests run against: the command, Anvil, a node, and a proxy in front of one."""

from __future__ import annotations

import contextlib
import http.client
import http.server
import os
import re
import shutil
import subprocess
import sysconfig
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NoReturn

import pytest

import peaklog

ROOT = Path(__file__).resolve().parents[2]
# The wheel's own command, unless the package is used from its sources.
COMMAND = os.environ.get("PEAKLOG_TEST_COMMAND") or str(Path(sysconfig.get_path("scripts"), "peaklog"))
MAX_WAIT = 60


def skip(why: str) -> NoReturn:
    """Skips a test that lacks a tool. In CI that is a failure."""
    if os.environ.get("CI") == "true":
        pytest.fail(why)
    pytest.skip(why)


def tool(name: str) -> str:
    return shutil.which(name) or skip(f"{name} is not on PATH")


def run(*command: object, code: int = 0) -> str:
    """The output of a program that must exit with `code`."""
    words = [str(word) for word in command]
    ended = subprocess.run(words, capture_output=True, text=True, timeout=MAX_WAIT, check=False)
    assert ended.returncode == code, ended.stdout + ended.stderr
    return ended.stdout.strip()


def cli(*arguments: object, code: int = 0) -> str:
    return run(COMMAND, *arguments, code=code)


def token(name: str, *scopes: str, folder: str = ".peaklog") -> str:
    printed = cli("token", "create", name, *(f"--scope={scope}" for scope in scopes), "--dir", folder)
    return secret_in(printed)


def secret_in(printed: str) -> str:
    return str(re.findall(r"peaklog_[0-9a-f]+", printed)[0])


def until(holds: Callable[[], object]) -> None:
    deadline = time.monotonic() + MAX_WAIT
    while not holds():
        assert time.monotonic() < deadline, "it never came about"
        time.sleep(0.01)


def kinds(log: peaklog.Log, run: str) -> list[str]:
    """The kinds of a run's events, without those that the recorder writes."""
    return [event.kind for event in log.events(run) if event.kind not in ("run_open", "read_manifest")]


def bodies(log: peaklog.Log, run: str, kind: str) -> list[dict[str, Any]]:
    return [event.body for event in log.events(run) if event.kind == kind]


def intact(log: peaklog.Log, receipt: peaklog.Receipt, **shown: Any) -> peaklog.results.Report:
    return peaklog.verify(receipt, origin=log.origin, check_time=False, **shown)


@contextlib.contextmanager
def server(*command: str) -> Iterator[str]:
    """Runs a server that prints its address, and gives its URL."""
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as process:
        try:
            assert process.stdout is not None
            printed = ""
            while not (found := re.search(r"listening on \S*?(127\.0\.0\.1:\d+)", printed, re.IGNORECASE)):
                line = process.stdout.readline()
                assert line, printed
                printed += line
            reader = threading.Thread(target=process.stdout.read)
            reader.start()
            yield f"http://{found[1]}"
        finally:
            process.kill()


def serve(folder: str = ".peaklog") -> contextlib.AbstractContextManager[str]:
    return server(COMMAND, "serve", "--listen", "127.0.0.1:0", "--dir", folder)


class Proxy(http.server.ThreadingHTTPServer):
    """Stands in front of a node, keeps every request's body, and fails as it is told to.

    Attributes:
        is_down: Whether requests get a 502 and do not reach the node.
        down_from: It goes down at the first request that holds these bytes.
        replies_to_lose: How many more requests reach the node and get no reply.
        open_gate: While it is cleared, requests wait before they reach the node.
    """

    def __init__(self, node: str) -> None:
        super().__init__(("127.0.0.1", 0), _Forward)
        self.node = node
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests: list[bytes] = []
        self.is_down = False
        self.down_from: bytes | None = None
        self.replies_to_lose = 0
        self.open_gate = threading.Event()
        self.open_gate.set()

    def handle_error(self, request: Any, client_address: Any) -> None:
        """A client that gives up closes its connection, which is no fault of the test."""


class _Forward(http.server.BaseHTTPRequestHandler):
    server: Proxy

    def do_POST(self) -> None:
        proxy = self.server
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        proxy.requests.append(body)
        proxy.open_gate.wait(MAX_WAIT)
        if proxy.down_from is not None and proxy.down_from in body:
            proxy.is_down = True
        if proxy.is_down:
            self.send_error(502)
            return
        with contextlib.closing(http.client.HTTPConnection(proxy.node.removeprefix("http://"))) as node:
            node.request(self.command, self.path, body, dict(self.headers))
            reply = node.getresponse()
            content = reply.read()
        if proxy.replies_to_lose > 0:
            proxy.replies_to_lose -= 1
            return
        self.send_response(reply.status)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)

    do_GET = do_POST

    def log_message(self, format: str, *args: Any) -> None:
        """Prints nothing."""

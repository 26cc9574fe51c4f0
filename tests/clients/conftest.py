"""The fixtures of every part."""

from collections.abc import Iterator
from pathlib import Path

import pytest

from harness.model import Model
from harness.workspace import CANARY, Node, Workspace


@pytest.fixture
def work(tmp_path: Path) -> Iterator[Workspace]:
    """A new log. After the test, it must hold no private text."""
    workspace = Workspace(tmp_path)
    yield workspace
    assert workspace.stores("CREATE TABLE"), "the search cannot see what is stored"
    assert not workspace.stores(CANARY)


@pytest.fixture
def node(work: Workspace) -> Iterator[Node]:
    """A node that serves `work`. After the test, its output must hold no private text."""
    running = Node(work)
    yield running
    running.stop()
    assert CANARY not in running.output()


@pytest.fixture
def model() -> Iterator[Model]:
    server = Model()
    yield server
    server.close()

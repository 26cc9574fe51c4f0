"""The installed wheel, its frozen API, and the manual's examples."""

from __future__ import annotations

import ast
import dataclasses
import importlib.metadata
import importlib.resources
import inspect
import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest

import peaklog
from support import COMMAND, ROOT, cli, run, serve, token

SNAPSHOT = ROOT / "tests/snapshots/python.txt"
WRITE_SNAPSHOTS = "PEAKLOG_WRITE_SNAPSHOTS" in os.environ


def test_the_wheel_has_types_a_native_command_and_no_dependencies() -> None:
    wheel = importlib.metadata.distribution("peaklog")
    assert "Tag: cp310-abi3-" in (wheel.read_text("WHEEL") or "")
    assert all("extra ==" in requirement for requirement in wheel.requires or ())
    assert importlib.resources.files("peaklog").joinpath("py.typed").is_file()
    with open(COMMAND, "rb") as command:
        assert command.read(2) != b"#!"
    assert cli("--version") == run(sys.executable, "-m", "peaklog", "--version") == f"peaklog {wheel.version}"
    assert peaklog.__version__ == wheel.version


def signature(function: Any) -> str:
    """A signature as its source spells it, which is the same in every version of Python."""
    return ("async " if inspect.iscoroutinefunction(function) else "") + str(
        inspect.signature(function)
    ).replace("'", "")


def describe(name: str, item: Any) -> Iterator[str]:
    assert inspect.getdoc(item), f"{name} has no docstring"
    if not isinstance(item, type):
        yield f"{name} {signature(item)}"
        return
    bases = [base.__name__ for base in item.__bases__ if base.__module__.startswith("peaklog")]
    yield f"{name}({', '.join(bases)})"
    if dataclasses.is_dataclass(item):
        yield from (f"{name}.{field.name}: {field.type}" for field in dataclasses.fields(item))
    elif issubclass(item, dict):
        yield from (f"{name}.{key}" for key in item.__annotations__)
    for member_name, member in sorted(vars(item).items()):
        if member_name.startswith("_"):
            continue
        if inspect.isfunction(member) or isinstance(member, staticmethod):
            yield from describe(f"{name}.{member_name}", getattr(item, member_name))
        else:
            yield f"{name}.{member_name}"


def api() -> Iterator[str]:
    for module in (peaklog, peaklog.aio, peaklog.results):
        for name in module.__all__:
            if not inspect.ismodule(item := getattr(module, name)):
                yield from describe(f"{module.__name__}.{name}", item)
    # These need their extras to be imported, so their source is read.
    for name in ("langgraph", "openai_agents", "pytest_plugin"):
        for node in ast.parse(Path(peaklog.__file__).with_name(f"{name}.py").read_text()).body:
            if isinstance(node, ast.FunctionDef) and not node.name.startswith("_"):
                yield f"peaklog.{name}.{node.name} ({ast.unparse(node.args)})"


def test_the_api_is_the_frozen_one() -> None:
    today = "".join(f"{line}\n" for line in api())
    if WRITE_SNAPSHOTS:
        SNAPSHOT.write_text(today)
    assert today == SNAPSHOT.read_text(), "if the change is meant, run script/snapshots"


def examples(page: str) -> str:
    """All of a page's Python as one program, but for the blocks that need a framework."""
    blocks = re.findall(r"^```python\n(.*?)^```", (ROOT / page).read_text(), re.DOTALL | re.MULTILINE)
    assert blocks
    return "\n".join(block for block in blocks if ".instrument(" not in block)


@pytest.mark.parametrize("page", ["README.md", "python/README.md"])
def test_the_five_lines_run(page: str) -> None:
    source = examples(page)
    assert len([line for line in source.splitlines() if line]) == 5
    run(sys.executable, "-c", source)
    assert [summary.state for summary in peaklog.open().runs()] == ["sealed"]


def test_the_manuals_page_runs(chain: str, monkeypatch: pytest.MonkeyPatch) -> None:
    Path("test_page.py").write_text(examples("docs/record/python.md"))
    with serve() as url:
        monkeypatch.setenv("PEAKLOG_NODE", url)
        monkeypatch.setenv("PEAKLOG_TOKEN", token("agent", "write"))
        assert "1 passed" in run(sys.executable, "-m", "pytest", "-q", "-W", "error", "test_page.py")

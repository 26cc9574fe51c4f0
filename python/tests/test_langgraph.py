"""The real LangGraph, with a scripted model."""

from __future__ import annotations

import asyncio
import datetime
from collections.abc import Callable
from typing import Any

import pydantic
import pytest
from langchain.agents import create_agent
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, BaseMessage, ToolMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langchain_core.tools import tool

import peaklog
from peaklog import langgraph
from support import Proxy, bodies, intact, kinds

QUESTION = {"messages": [{"role": "user", "content": "Refund A-17 and A-18."}]}


class ScriptedModel(BaseChatModel):
    """Calls `refund` for each order at once, and then answers."""

    orders: tuple[str, ...] = ("A-17",)

    @property
    def _llm_type(self) -> str:
        return "scripted"

    def bind_tools(self, tools: Any, **_: Any) -> ScriptedModel:
        return self

    def _generate(self, messages: list[BaseMessage], *_: Any, **__: Any) -> ChatResult:
        calls = [{"name": "refund", "args": {"order": order}, "id": order} for order in self.orders]
        reply = (
            AIMessage("Done.") if isinstance(messages[-1], ToolMessage) else AIMessage("", tool_calls=calls)
        )
        return ChatResult(generations=[ChatGeneration(message=reply)])


def agent(refund: Callable[[str], object], *orders: str) -> Any:
    def call(order: str) -> str:
        """Refunds an order."""
        return str(refund(order))

    return create_agent(ScriptedModel(orders=orders or ("A-17",)), [tool("refund")(call)])


async def drain(graph: Any) -> None:
    async for _ in graph.astream(QUESTION):
        pass


WAYS: dict[str, Callable[[Any], object]] = {
    "invoke": lambda graph: graph.invoke(QUESTION),
    "stream": lambda graph: list(graph.stream(QUESTION, {"callbacks": []})),
    "ainvoke": lambda graph: asyncio.run(graph.ainvoke(QUESTION)),
    "astream": lambda graph: asyncio.run(drain(graph)),
}


@pytest.mark.parametrize("way", WAYS)
def test_each_invocation_is_a_run_and_each_tool_call_an_action(folder: peaklog.Log, way: str) -> None:
    def refund(order: str) -> str:
        assert folder.current_run is not None
        intact(folder, folder.current_run.prove({"order": order}), input={"order": order})
        return f"refunded {order}"

    graph = langgraph.instrument(agent(refund, "A-17", "A-18"), folder, principal="support-bot")
    WAYS[way](graph)
    WAYS[way](graph)
    runs = list(folder.runs())
    assert [(run.state, run.principal, run.parent_run) for run in runs] == [
        ("sealed", "support-bot", None)
    ] * 2
    assert sorted(kinds(folder, runs[0].run)) == ["intent"] * 2 + ["llm_call"] * 2 + ["outcome"] * 2
    assert [body["status"] for body in bodies(folder, runs[0].run, "outcome")] == ["ok", "ok"]
    for text in ("refunded A-18", "Done."):
        intact(folder, folder.join(runs[0].run).prove(text), output=text)
    assert "A-17" not in folder.join(runs[0].run).export().read_text()
    assert langgraph._invocations == {}


@pytest.mark.parametrize("way", ["invoke", "ainvoke"])
def test_with_the_log_unreachable_the_tool_does_not_run(
    impatient: peaklog.Log, proxy: Proxy, way: str
) -> None:
    refunded: list[str] = []
    graph = langgraph.instrument(agent(refunded.append), impatient)
    proxy.down_from = b'"intent"'
    with pytest.raises(peaklog.NotRecorded, match="refund was not run"):
        WAYS[way](graph)
    with pytest.raises(peaklog.NotRecorded, match="the run was not opened"):
        WAYS[way](graph)
    assert refunded == []
    assert langgraph._invocations == {}


def test_a_tool_that_raises_has_an_outcome_and_abandons_the_run(folder: peaklog.Log) -> None:
    with pytest.raises(ZeroDivisionError):
        langgraph.instrument(agent(lambda _: str(1 / 0)), folder).invoke(QUESTION)
    [run] = folder.runs()
    assert (run.state, bodies(folder, run.run, "outcome")[0]["error"]) == ("abandoned", "ZeroDivisionError")


def test_a_graph_inside_a_graph_is_recorded_once_under_the_outer_run(folder: peaklog.Log) -> None:
    inner = langgraph.instrument(agent(str.lower), folder)
    outer = langgraph.instrument(agent(lambda _: str(inner.invoke(QUESTION))), folder)
    with folder.run() as parent:
        outer.invoke(QUESTION)
    _, run = folder.runs()
    assert run.parent_run == parent.id
    assert [kind for kind in kinds(folder, run.run) if kind != "llm_call"] == [
        "intent",
        "intent",
        "outcome",
        "outcome",
    ]


def test_a_pydantic_model_counts_as_its_fields(folder: peaklog.Log) -> None:
    class Page(pydantic.BaseModel):
        url: pydantic.HttpUrl
        seen: datetime.date

    page = Page.model_validate({"url": "https://example.com/a", "seen": "2026-03-01"})
    assert peaklog.encode(page) == b'{"seen":{"$date":"2026-03-01"},"url":"https://example.com/a"}'
    intact(folder, folder.run().record("step", input=page).receipt(disclose=True), input=page)

"""The real OpenAI Agents SDK, with a scripted model."""

from __future__ import annotations

import asyncio
from collections.abc import Callable, Iterator
from typing import Any

import pytest
from agents import Agent, MaxTurnsExceeded, RunHooks, Runner, function_tool, set_trace_processors
from agents.run import set_default_agent_runner
from agents.testing import ScriptedModel, assistant_message, function_call

import peaklog
from peaklog.openai_agents import instrument
from support import Proxy, bodies, intact, kinds


@pytest.fixture(autouse=True)
def plain_sdk() -> Iterator[None]:
    # By default the SDK uploads its traces.
    set_trace_processors([])
    yield
    set_default_agent_runner(None)


def agent(refund: Callable[[str], object], *orders: str) -> Agent[None]:
    @function_tool(name_override="refund")
    def call(order: str) -> str:
        return str(refund(order))

    calls = [function_call("refund", {"order": order}, call_id=order) for order in orders or ["A-17"]]
    return Agent("support", model=ScriptedModel([calls, [assistant_message("Done.")]]), tools=[call])


async def streamed(agent: Agent[None], **options: Any) -> Any:
    result = Runner.run_streamed(agent, "Refund.", **options)
    async for _ in result.stream_events():
        pass
    return result


WAYS: dict[str, Callable[..., Any]] = {
    "run": lambda agent, **options: asyncio.run(Runner.run(agent, "Refund.", **options)),
    "run_sync": lambda agent, **options: Runner.run_sync(agent, "Refund.", **options),
    "run_streamed": lambda agent, **options: asyncio.run(streamed(agent, **options)),
}


@pytest.mark.parametrize("way", WAYS)
def test_each_call_is_a_run_and_each_tool_call_an_action(folder: peaklog.Log, way: str) -> None:
    heard = []

    class OwnHooks(RunHooks[None]):
        async def on_tool_end(self, context: Any, agent: Any, tool: Any, result: object) -> None:
            heard.append(result)

    def refund(order: str) -> str:
        assert folder.current_run is not None
        intact(folder, folder.current_run.prove({"order": order}), input={"order": order})
        return f"refunded {order}"

    instrument(folder)
    stop = instrument(folder, on_behalf_of="customer-42")
    assert WAYS[way](agent(refund, "A-17", "A-18"), hooks=OwnHooks()).final_output == "Done."
    stop()
    WAYS[way](agent(str))

    [run] = folder.runs()
    assert (run.state, run.principal, run.on_behalf_of, run.parent_run) == (
        "sealed",
        "support",
        "customer-42",
        None,
    )
    assert sorted(kinds(folder, run.run)) == ["intent"] * 2 + ["llm_call"] * 2 + ["outcome"] * 2 + ["reply"]
    assert sorted(map(str, heard)) == ["refunded A-17", "refunded A-18"]
    for text in ("refunded A-18", "Done."):
        intact(folder, folder.join(run.run).prove(text), output=text)
    assert "A-17" not in folder.join(run.run).export().read_text()


@pytest.mark.parametrize("way", ["run", "run_streamed"])
def test_with_the_log_unreachable_the_tool_does_not_run(
    impatient: peaklog.Log, proxy: Proxy, way: str
) -> None:
    refunded: list[str] = []
    instrument(impatient)
    proxy.down_from = b'"intent"'
    with pytest.raises(Exception, match="refund was not run"):
        WAYS[way](agent(refunded.append))
    with pytest.raises(peaklog.NotRecorded, match="the run was not opened"):
        WAYS[way](agent(refunded.append))
    assert refunded == []


@pytest.mark.parametrize("way", ["run", "run_streamed"])
def test_a_run_that_fails_is_abandoned(folder: peaklog.Log, way: str) -> None:
    instrument(folder)
    with pytest.raises(MaxTurnsExceeded):
        WAYS[way](agent(lambda _: 1 / 0), max_turns=1)
    [run] = folder.runs()
    assert (run.state, run.reason) == ("abandoned", "MaxTurnsExceeded")
    assert [body["status"] for body in bodies(folder, run.run, "outcome")] == ["returned"]


def test_an_agent_that_is_a_tool_is_a_sub_agent(folder: peaklog.Log) -> None:
    instrument(folder)
    script = [[function_call("ask", {"input": "Refund."}, call_id="1")], [assistant_message("Fine.")]]
    WAYS["run"](Agent("manager", model=ScriptedModel(script), tools=[agent(str).as_tool("ask", "Asks.")]))
    manager, support = folder.runs()
    assert (support.parent_run, support.state) == (manager.run, "sealed")
    assert [body["tool"] for body in bodies(folder, support.run, "intent")] == ["refund"]

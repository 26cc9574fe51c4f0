"""asyncio. A test that blocked the event loop would wait at the proxy's gate, which only the loop opens."""

from __future__ import annotations

import asyncio
import inspect
import threading
from collections.abc import AsyncGenerator, Awaitable, Coroutine
from pathlib import Path
from typing import Any

import pytest

import peaklog
from peaklog import aio
from support import Proxy, bodies, intact, kinds, until


def test_it_has_every_call_of_the_blocking_classes() -> None:
    for blocking, twin in [(peaklog.Log, aio.Log), (peaklog.Run, aio.Run)]:
        names = {name for name in vars(blocking) if not name.startswith("_")}
        assert names - set(vars(twin)) <= {"tool"}


def test_the_same_calls_can_be_awaited() -> None:
    Path("report.txt").write_text("Q3")

    async def main() -> None:
        async with await aio.open(create=True) as log:
            pins: peaklog.Pins = {"origin": await log.origin(), "check_time": False}
            async with log.run(principal="bot") as run:
                await run.read("report.txt")
                call = await run.record("llm_call", input="a")
            await aio.verify(await call.receipt(disclose=True), input="a", **pins)
            await aio.verify(await run.export(), **pins)
            await log.stamp("report.txt")
            await aio.verify("report.txt", **pins)
            assert (await log.audit(**pins)).runs == 1
            assert [summary.principal async for summary in log.runs()] == ["bot"]
            assert [event.kind async for event in log.events(run.id)] == [
                "run_open",
                "llm_call",
                "read_manifest",
            ]

    asyncio.run(main())


def test_the_loop_goes_on_while_the_log_is_slow(remote: peaklog.Log, proxy: Proxy) -> None:
    log = aio.Log(remote)

    @log.tool
    async def pay() -> None: ...

    async def behind_the_gate(call: Awaitable[Any]) -> Any:
        proxy.open_gate.clear()
        seen = len(proxy.requests)
        task = asyncio.ensure_future(call)
        await asyncio.to_thread(until, lambda: len(proxy.requests) > seen)
        assert not task.done()
        proxy.open_gate.set()
        return await task

    async def main() -> None:
        run = await behind_the_gate(log.run())
        for call in (run.record("step"), pay(), run.receipt(0), log.stamp_value(1), run.seal()):
            await behind_the_gate(call)

    asyncio.run(main())


def test_each_task_records_in_the_run_that_it_is_inside(folder: peaklog.Log) -> None:
    log = aio.Log(folder)

    @folder.tool
    async def work(number: int) -> int:
        await asyncio.sleep(0)
        return number

    async def agent(calls: int) -> str:
        async with log.run() as run:
            assert await asyncio.gather(*(work(number) for number in range(calls))) == list(range(calls))
        return run.id

    async def main() -> tuple[str, list[str]]:
        async with log.run() as parent:
            return parent.id, await asyncio.gather(*(agent(calls) for calls in range(5)))

    assert inspect.iscoroutinefunction(work)
    parent, children = asyncio.run(main())
    for calls, child in enumerate(children):
        shown = folder.show(child)
        assert (shown.parent_run, shown.state, shown.intents_without_outcome) == (parent, "sealed", ())
        assert len(bodies(folder, child, "intent")) == calls


def test_a_cancelled_action_has_an_outcome_and_its_run_ends(folder: peaklog.Log) -> None:
    async def main() -> None:
        began = asyncio.Event()

        @folder.tool
        async def forever() -> None:
            began.set()
            await asyncio.Event().wait()

        async def agent() -> None:
            async with aio.Log(folder).run("agent"):
                await forever()

        task = asyncio.create_task(agent())
        await began.wait()
        while not task.done():
            task.cancel()
            await asyncio.sleep(0.001)
        assert task.cancelled()

    asyncio.run(main())
    assert [body["status"] for body in bodies(folder, "agent", "outcome")] == ["cancelled"]
    assert folder.show("agent").reason == "CancelledError"


def test_a_task_that_is_cancelled_during_its_intent_does_not_act(remote: peaklog.Log, proxy: Proxy) -> None:
    @remote.tool
    async def pay() -> None:
        pytest.fail("it acted")

    async def main() -> None:
        proxy.open_gate.clear()
        seen = len(proxy.requests)
        task = asyncio.create_task(pay())
        await asyncio.to_thread(until, lambda: len(proxy.requests) > seen)
        task.cancel()
        proxy.open_gate.set()
        with pytest.raises(asyncio.CancelledError):
            await task

    with remote.run() as run:
        asyncio.run(main())
    [outcome] = bodies(remote, run.id, "outcome")
    assert (outcome["status"], outcome["started"]) == ("cancelled", False)


def test_cancelling_ends_the_wait_in_its_thread(folder: peaklog.Log, chain: str) -> None:
    receipt = folder.stamp_value(1)

    async def main() -> None:
        with pytest.raises(asyncio.TimeoutError):
            await asyncio.wait_for(aio.Log(folder).upgrade(receipt, wait=True), 0.3)

    asyncio.run(main())
    until(lambda: not peaklog._link._gate.callers)


def test_an_async_generator_is_one_action(folder: peaklog.Log) -> None:
    closed = []

    @folder.tool
    async def talk() -> AsyncGenerator[object, object]:
        try:
            yield (yield "hello")
        except KeyError:
            yield "caught"
        finally:
            closed.append(True)

    async def main() -> None:
        talking = talk()
        assert [await anext(talking), await talking.asend(2), await talking.athrow(KeyError())] == [
            "hello",
            2,
            "caught",
        ]
        assert [item async for item in talking] == []
        cut_short = talk()
        await anext(cut_short)
        await cut_short.aclose()

    assert inspect.isasyncgenfunction(talk)
    with folder.run() as run:
        asyncio.run(main())
    assert closed == [True, True]
    assert [body["status"] for body in bodies(folder, run.id, "outcome")] == ["ok", "cancelled"]
    intact(folder, run.receipt(2, disclose=True), output=["hello", 2, "caught"])


def test_a_plain_function_that_returns_a_coroutine_ends_with_it(folder: peaklog.Log) -> None:
    @folder.tool
    def hidden() -> Coroutine[Any, Any, int]:
        return asyncio.sleep(0, 7)

    with folder.run() as run:
        assert asyncio.run(hidden()) == 7
    intact(folder, run.receipt(2, disclose=True), output=7)


def test_an_approver_may_be_async_or_may_block(folder: peaklog.Log) -> None:
    async def refuse(_: peaklog.ApprovalRequest) -> peaklog.Decision:
        return peaklog.Decision(False, "manager")

    def allow(_: peaklog.ApprovalRequest) -> peaklog.Decision:
        return peaklog.Decision(threading.current_thread() is not threading.main_thread(), "manager")

    async def main() -> None:
        async with aio.Log(folder).run("agent") as run:
            async with run.act("pay", approve=allow):
                pass
            with pytest.raises(peaklog.Denied):
                async with run.act("pay", approve=refuse):
                    pytest.fail("it acted")

    asyncio.run(main())
    assert kinds(folder, "agent") == [
        "intent",
        "human_approval",
        "outcome",
        "intent",
        "gate_decision",
        "outcome",
    ]

"""The OpenAI Agents SDK: each call of `Runner` is a run, and each tool call is recorded before it happens.

    peaklog.openai_agents.instrument(log, principal="support-bot")

It needs `pip install "peaklog[openai-agents]"`.
"""

from __future__ import annotations

import asyncio
import json
from collections.abc import Callable
from typing import Any

from agents import Agent, AgentsException, MaxTurnsExceeded, RunHooks, RunResult, RunResultStreaming
from agents.run import AgentRunner, get_default_agent_runner, set_default_agent_runner

from . import _current, aio
from ._action import Action
from ._log import Log
from ._threads import finish_in_thread
from ._values import encode
from ._verify import ABSENT
from ._writer import random_id

__all__ = ["instrument"]


def instrument(log: Log | aio.Log, /, **run: Any) -> Callable[[], None]:
    """Has every later `Runner.run`, `run_sync` and `run_streamed` in this process record in `log`.

    An agent that is called as a tool gets a sub-agent's run. If an intent cannot be recorded, its tool does
    not run, and the runner raises. Calling this again replaces the earlier log.

    Args:
        log: The log.
        run: The arguments of `Log.run` for each run. The default `principal` is the first agent's name.

    Returns:
        A function that ends the recording.
    """
    earlier = get_default_agent_runner()
    inner = earlier.inner if isinstance(earlier, _Runner) else earlier
    set_default_agent_runner(_Runner(inner, log if isinstance(log, aio.Log) else aio.Log(log), run))
    return lambda: set_default_agent_runner(inner)


class _Runner(AgentRunner):
    """Hooks alone cannot see a run fail, and are not passed on to an agent that is called as a tool.

    The inherited `run_sync` calls `run`.
    """

    def __init__(self, inner: AgentRunner, log: aio.Log, run_arguments: dict[str, Any]) -> None:
        super().__init__()
        self.inner = inner
        self._log = log
        self._run_arguments = run_arguments

    async def run(self, starting_agent: Agent[Any], input: Any, **options: Any) -> RunResult:
        hooks = self._hooks(starting_agent, options)
        try:
            await hooks.open()
            with self._log.blocking.join(hooks.run.id):
                result = await self.inner.run(starting_agent, input, **options)
        except BaseException as error:
            await hooks.close(error)
            raise
        await hooks.close(None)
        return result

    def run_streamed(self, starting_agent: Agent[Any], input: Any, **options: Any) -> RunResultStreaming:
        # This is called on the event loop and cannot await, so the first hook opens the run.
        hooks = self._hooks(starting_agent, options)
        with self._log.blocking.join(hooks.run.id):
            result = self.inner.run_streamed(starting_agent, input, **options)
        loop_task = result.run_loop_task
        assert loop_task is not None

        async def run_and_close() -> Any:
            try:
                answer = await loop_task
            except BaseException as error:
                await hooks.close(error)
                raise
            await hooks.close(_early_end(result))
            return answer

        # The stream ends only after this task, and so only once the run has ended.
        result.run_loop_task = asyncio.create_task(run_and_close())
        result.run_loop_task.add_done_callback(lambda _: loop_task.cancel())
        return result

    def _hooks(self, agent: Agent[Any], options: dict[str, Any]) -> _Hooks:
        """Puts recording hooks into `options`, around the caller's own."""
        parent = _current.current_in(self._log.blocking._link)
        defaults = {"id": f"run_{random_id()}", "principal": agent.name, "parent_run": parent and parent.id}
        hooks = _Hooks(self._log, {**defaults, **self._run_arguments}, options.get("hooks") or RunHooks())
        options["hooks"] = hooks
        return hooks


class _Hooks(RunHooks[Any]):
    """Records one run, and passes every call on to the caller's own hooks."""

    def __init__(self, log: aio.Log, run_arguments: dict[str, Any], own: RunHooks[Any]) -> None:
        self.run = log.join(run_arguments["id"])
        self._log = log
        self._run_arguments = run_arguments
        self._own = own
        self._opened: aio.Run | None = None
        self._opening = asyncio.Lock()
        self._prompt = b""
        # By the identities of a call's context and tool. A function tool has a context for each call.
        self._actions: dict[tuple[int, int], list[Action]] = {}

    async def open(self) -> None:
        async with self._opening:
            if self._opened is None:
                self._opened = await self._log.run(**self._run_arguments)

    async def close(self, error: BaseException | None) -> None:
        # The SDK has no hook for a tool that raised or was cancelled, and the run's error may be another's.
        unfinished = [action for actions in self._actions.values() for action in actions]
        opened = self._opened

        def end() -> None:
            for action in unfinished:
                action._status_on_return = "unknown"
                action._record_outcome(None)
            if opened is not None:
                opened.blocking._end_after(error)

        await finish_in_thread(end)

    async def on_tool_start(self, context: Any, agent: Any, tool: Any) -> None:
        await self._own.on_tool_start(context, agent, tool)
        await self.open()
        action = Action(self._log.blocking._writer, self.run.id, tool.name, _arguments(context), strict=False)
        # The SDK turns a tool's exception into text, so a result does not show that the tool succeeded.
        action._status_on_return = "returned"
        self._actions.setdefault((id(context), id(tool)), []).append(await action.__aenter__())

    async def on_tool_end(self, context: Any, agent: Any, tool: Any, result: object) -> None:
        if actions := self._actions.get((id(context), id(tool))):
            action = actions.pop(0)
            action.output = result
            await action.__aexit__(None, None, None)
        await self._own.on_tool_end(context, agent, tool, result)

    async def on_llm_start(
        self, context: Any, agent: Any, system_prompt: str | None, input_items: list[Any]
    ) -> None:
        await self.open()
        self._prompt = await finish_in_thread(
            lambda: encode({"instructions": system_prompt, "items": input_items})
        )
        await self._own.on_llm_start(context, agent, system_prompt, input_items)

    async def on_llm_end(self, context: Any, agent: Any, response: Any) -> None:
        model = agent.model if isinstance(agent.model, str) else getattr(agent.model, "model", None)
        name = model if isinstance(model, str) else None
        run = self.run.blocking
        await finish_in_thread(
            lambda: run.record("llm_call", model=name, input=self._prompt, output=encode(response.output))
        )
        await self._own.on_llm_end(context, agent, response)

    async def on_agent_start(self, context: Any, agent: Any) -> None:
        await self.open()
        await self._own.on_agent_start(context, agent)

    async def on_agent_end(self, context: Any, agent: Any, output: Any) -> None:
        await finish_in_thread(lambda: self.run.blocking.record("reply", output=encode(output)))
        await self._own.on_agent_end(context, agent, output)

    async def on_handoff(self, context: Any, from_agent: Any, to_agent: Any) -> None:
        await self.run.record("handoff", principal=from_agent.name, public={"to": to_agent.name})
        await self._own.on_handoff(context, from_agent, to_agent)


def _early_end(result: RunResultStreaming) -> AgentsException | None:
    """Why a stream stopped short. The SDK raises some failures only in whoever reads the stream."""
    if result.final_output is not None or result.interruptions:
        return None
    if result.max_turns is not None and result.current_turn > result.max_turns:
        return MaxTurnsExceeded("")
    return AgentsException()


def _arguments(context: object) -> object:
    """A function tool's arguments. The SDK does not show its hooks those of a shell or a computer."""
    text = getattr(context, "tool_arguments", None)
    if text is None:
        return ABSENT
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return text

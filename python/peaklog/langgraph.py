"""LangGraph and LangChain: each invocation is a run, and each tool call is recorded before it happens.

    graph = peaklog.langgraph.instrument(graph, log, principal="support-bot")

It needs `pip install "peaklog[langgraph]"`.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, TypeVar, cast
from uuid import UUID

from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.messages import ToolMessage
from langchain_core.outputs import LLMResult
from langchain_core.runnables import Runnable
from langchain_core.runnables.config import var_child_runnable_config

from . import _current, aio
from ._action import Action
from ._link import Link
from ._log import Log
from ._run import Run
from ._values import encode

__all__ = ["instrument"]

G = TypeVar("G", bound=Runnable[Any, Any])


def instrument(graph: G, log: Log | aio.Log, /, **run: Any) -> G:
    """A copy of a compiled graph, or of any other runnable, that records in `log`.

    If an intent cannot be recorded, its tool does not run, and `NotRecorded` is raised in its place.

    Args:
        graph: It is left as it is.
        log: The log.
        run: The arguments of `Log.run` for each invocation, such as `principal`.
    """
    handler = _Handler(log.blocking if isinstance(log, aio.Log) else log, run)
    return cast(G, graph.with_config(callbacks=[handler]))


@dataclass
class _Invocation:
    """One call of a graph. LangChain gives an id to each *step* in it: a chain, a tool or a model's call."""

    handler: _Handler
    run: Run
    outer_run: Run | None
    first_step: UUID
    steps: set[UUID] = field(default_factory=set)
    actions: dict[UUID, Action] = field(default_factory=dict)
    model_calls: dict[UUID, dict[str, Any]] = field(default_factory=dict)


# By the log's place and the step. All handlers share this, so that a step of an instrumented graph inside
# another is recorded once.
_invocations: dict[tuple[str, UUID | None], _Invocation] = {}


def _run_of_present_step(link: Link, current: Run | None) -> Run | None:
    callbacks = (var_child_runnable_config.get() or {}).get("callbacks")
    invocation = _invocations.get((link.place, getattr(callbacks, "parent_run_id", None)))
    # Any other current run was opened inside the step, and so is the innermost.
    if invocation is not None and (current is None or current is invocation.outer_run):
        return invocation.run
    return current


_current.finders.append(_run_of_present_step)


class _Handler(BaseCallbackHandler):
    """Its methods block. In an async graph, LangChain calls them on other threads."""

    # Otherwise LangChain would log a failure to record, and run the tool all the same.
    raise_error = True

    def __init__(self, log: Log, run_arguments: dict[str, Any]) -> None:
        self._log = log
        self._place = log._link.place
        self._run_arguments = run_arguments

    def on_chain_start(
        self, serialized: Any, inputs: Any, *, run_id: UUID, parent_run_id: UUID | None = None, **_: Any
    ) -> None:
        self._begin(run_id, parent_run_id)

    def on_chain_end(self, outputs: Any, *, run_id: UUID, **_: Any) -> None:
        self._end(run_id, None)

    def on_chain_error(self, error: BaseException, *, run_id: UUID, **_: Any) -> None:
        self._end(run_id, error)

    def on_tool_start(
        self,
        serialized: dict[str, Any],
        input_str: str,
        *,
        run_id: UUID,
        parent_run_id: UUID | None = None,
        inputs: dict[str, Any] | None = None,
        **_: Any,
    ) -> None:
        invocation = self._begin(run_id, parent_run_id)
        if invocation is None:
            return
        arguments = input_str if inputs is None else inputs
        action = Action(self._log._writer, invocation.run.id, serialized["name"], arguments, strict=False)
        try:
            invocation.actions[run_id] = action.__enter__()
        except BaseException as error:
            self._end(run_id, error)
            raise

    def on_tool_end(self, output: Any, *, run_id: UUID, **_: Any) -> None:
        invocation = self._own_invocation(run_id)
        if invocation is not None and (action := invocation.actions.get(run_id)) is not None:
            is_message = isinstance(output, ToolMessage)
            action.output = output.content if is_message else output
            if is_message and output.status == "error":
                action._status_on_return = "error"
        self._end(run_id, None)

    def on_tool_error(self, error: BaseException, *, run_id: UUID, **_: Any) -> None:
        self._end(run_id, error)

    def on_chat_model_start(self, serialized: Any, messages: list[list[Any]], **details: Any) -> None:
        self._begin_model_call([{"role": it.type, "content": it.content} for it in messages[0]], **details)

    def on_llm_start(self, serialized: Any, prompts: list[str], **details: Any) -> None:
        self._begin_model_call(prompts[0], **details)

    def on_llm_end(self, response: LLMResult, *, run_id: UUID, **_: Any) -> None:
        invocation = self._own_invocation(run_id)
        if invocation is None or (fields := invocation.model_calls.pop(run_id, None)) is None:
            return
        for generation in response.generations[0][:1]:
            fields["output"] = generation.text
            if tool_calls := getattr(getattr(generation, "message", None), "tool_calls", None):
                fields["tool_calls"] = encode(tool_calls)
        invocation.run.record("llm_call", **fields)
        self._end(run_id, None)

    def on_llm_error(self, error: BaseException, *, run_id: UUID, **_: Any) -> None:
        self._end(run_id, error)

    def on_retriever_start(
        self, serialized: Any, query: str, *, run_id: UUID, parent_run_id: UUID | None = None, **_: Any
    ) -> None:
        self._begin(run_id, parent_run_id)

    def on_retriever_end(self, documents: Any, *, run_id: UUID, **_: Any) -> None:
        self._end(run_id, None)

    def on_retriever_error(self, error: BaseException, *, run_id: UUID, **_: Any) -> None:
        self._end(run_id, error)

    def _begin_model_call(
        self,
        prompt: object,
        *,
        run_id: UUID,
        parent_run_id: UUID | None = None,
        metadata: dict[str, Any] | None = None,
        **_: Any,
    ) -> None:
        if (invocation := self._begin(run_id, parent_run_id)) is not None:
            invocation.model_calls[run_id] = {
                "model": (metadata or {}).get("ls_model_name"),
                "input": encode(prompt),
            }

    def _begin(self, step: UUID, parent: UUID | None) -> _Invocation | None:
        """The step's invocation, which is new for a first step, or `None` if another handler records it."""
        invocation = _invocations.get((self._place, parent))
        if invocation is None:
            outer_run = self._log.current_run
            invocation = _Invocation(self, self._log.run(**self._run_arguments), outer_run, step)
        if invocation.handler is not self:
            return None
        _invocations[self._place, step] = invocation
        invocation.steps.add(step)
        return invocation

    def _own_invocation(self, step: UUID) -> _Invocation | None:
        invocation = _invocations.get((self._place, step))
        return invocation if invocation is not None and invocation.handler is self else None

    def _end(self, step: UUID, error: BaseException | None) -> None:
        invocation = self._own_invocation(step)
        if invocation is None:
            return
        _invocations.pop((self._place, step), None)
        invocation.steps.discard(step)
        invocation.model_calls.pop(step, None)
        if (action := invocation.actions.pop(step, None)) is not None:
            action._record_outcome(error)
        if step == invocation.first_step:
            # A tool that is still running keeps its intent without an outcome, since none is known.
            for unfinished in list(invocation.steps):
                _invocations.pop((self._place, unfinished), None)
            invocation.run._end_after(error)

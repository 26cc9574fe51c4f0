"""Record first, then act.

intent ─► on disk? ─► approval, if one is wanted ─► the action ─► outcome
             │ no              │ refused
             ▼                 ▼
        NotRecorded          Denied
"""

from __future__ import annotations

import inspect
import time
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from types import TracebackType
from typing import Any

from ._bodies import body_of, readable
from ._errors import Denied, Error, NotRecorded, UsageError
from ._threads import finish_in_thread
from ._values import ListDigest, digest_of
from ._verify import ABSENT
from ._writer import Writer, logger, not_recorded, random_id


@dataclass(frozen=True)
class ApprovalRequest:
    """An action whose intent is on disk, and that waits for a decision.

    Attributes:
        run: The id of its run.
        intent: The `seq` of its intent there.
        tool: Its name.
        input: Its input. For a tool, that is a dict of the arguments.
    """

    run: str
    intent: int
    tool: str
    input: Any = field(repr=False)


@dataclass(frozen=True)
class Decision:
    """The answer to an `ApprovalRequest`.

    Attributes:
        approved: Whether the action may happen.
        principal: Who decided. It stays readable.
        reason: Why. It is committed to.
    """

    approved: bool
    principal: str
    reason: str | None = None


Approve = Callable[[ApprovalRequest], Decision | Awaitable[Decision]]


class Action:
    """One action, for `with` or `async with`. The block runs only once the intent is on disk.

    Attributes:
        output: Set it to the action's result, which the outcome then commits to.
        run: The id of its run.
        intent: The `seq` of the intent, once the block has begun.
        outcome: The `seq` of the outcome, once the block has ended and the log has it.
    """

    def __init__(
        self,
        writer: Writer,
        run: str | None,
        tool: str,
        input: object = ABSENT,
        *,
        fields: Mapping[str, object] | None = None,
        public: Mapping[str, object] | None = None,
        approve: Approve | None = None,
        strict: bool = True,
    ) -> None:
        self.output: object = ABSENT
        self.run = run or f"run_{random_id()}"
        self.intent: int | None = None
        self.outcome: int | None = None
        self._writer = writer
        self._has_own_run = run is None
        self._tool = tool
        self._input = input
        self._fields = fields or {}
        self._public = public
        self._approve = approve
        self._strict = strict
        self._was_entered = False
        self._started_at: float | None = None
        # A generator's items take the place of `output`.
        self._items: ListDigest | None = None
        # A framework may turn a failure into a result, so its integration can change this.
        self._status_on_return = "ok"

    def __enter__(self) -> Action:
        self._enter_once()
        try:
            self._record_intent()
            if self._approve is not None:
                self._record_decision(self._approve(self._request()))
        except BaseException as error:
            self._record_outcome(error)
            raise
        self._started_at = time.monotonic()
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: TracebackType | None) -> None:
        self._record_outcome(error)

    async def __aenter__(self) -> Action:
        self._enter_once()
        try:
            await finish_in_thread(self._record_intent)
            if self._approve is not None:
                decision = await self._ask_without_blocking(self._approve)
                await finish_in_thread(lambda: self._record_decision(decision))
        except BaseException as error:
            await self.__aexit__(None, error, None)
            raise
        self._started_at = time.monotonic()
        return self

    async def __aexit__(
        self, kind: object, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        await finish_in_thread(lambda: self._record_outcome(error))

    def _enter_once(self) -> None:
        if self._was_entered:
            raise UsageError("usage", "an action can be entered only once", "call run.act() again")
        self._was_entered = True

    def _request(self) -> ApprovalRequest:
        assert self.intent is not None
        return ApprovalRequest(
            self.run, self.intent, self._tool, None if self._input is ABSENT else self._input
        )

    async def _ask_without_blocking(self, approve: Approve) -> object:
        import asyncio

        # A plain function may wait for a person, so it is not called on the event loop.
        answer = await asyncio.to_thread(approve, self._request())
        return await answer if inspect.isawaitable(answer) else answer

    def _record_intent(self) -> None:
        not_run = f"{self._tool} was not run"
        try:
            event = body_of("intent", {**self._fields, "tool": self._tool}, self._public)
            event["kind"] = "intent"
            if self._input is not ABSENT:
                event["input_digest"] = digest_of(self._input, strict=self._strict)
            if "id" in event:
                # A retry of this request is acknowledged, while any other attempt with the same id conflicts.
                event["attempt_id"] = random_id()
            if self._has_own_run:
                self._writer.send("open_run", body={"id": self.run})
            self.intent = self._writer.record(self.run, event)
        except Error as error:
            if error.code == "id_conflict":
                message = f"{not_run}: the run has an event with this id, so the action may have happened"
                raise NotRecorded("intent_repeated", message) from error
            raise not_recorded(not_run, error) from error

    def _record_decision(self, decision: object) -> None:
        if not isinstance(decision, Decision) or not isinstance(decision.approved, bool):
            if inspect.iscoroutine(decision):
                decision.close()
            message = f"{self._tool} was not run: approve= must return a Decision with True or False"
            raise UsageError(
                "usage", message, "an async approver goes only with an async tool or `async with`"
            )
        kind = "human_approval" if decision.approved else "gate_decision"
        fields: dict[str, object] = {
            "intent": self.intent,
            "tool": self._tool,
            "principal": decision.principal,
            "decision": {"effect": "allow" if decision.approved else "deny", "rule": "approval"},
        }
        if decision.reason is not None:
            fields["reason"] = decision.reason
        try:
            self._writer.record(self.run, {**body_of(kind, fields, None), "kind": kind})
        except Error as error:
            raise not_recorded(f"{self._tool} was not run", error) from error
        if not decision.approved:
            raise Denied("denied", f"{self._tool} was not run: {decision.principal} did not approve it")

    def _record_outcome(self, error: BaseException | None) -> None:
        if self.intent is None:
            return
        event: dict[str, Any] = {"kind": "outcome", "intent": self.intent, "status": self._status(error)}
        if self._started_at is None:
            event["started"] = False
        else:
            event["duration_ms"] = round(1000 * (time.monotonic() - self._started_at))
        if self._items is not None:
            event["output_digest"] = self._items.finish()
        elif self.output is not ABSENT:
            event["output_digest"] = digest_of(self.output, strict=False)
        if error is not None:
            event["error"] = readable(type(error).__name__)
            event["private"] = [{"name": "exception", "digest": digest_of(error, strict=False)}]
        self.outcome = self._writer.record_outcome(self.run, event)
        if self._has_own_run and self.outcome is not None:
            try:
                self._writer.send("seal", run=self.run, reason=None)
            except Error as failure:
                logger.warning("the run %s could not be sealed: %s", self.run, failure.message)

    def _status(self, error: BaseException | None) -> str:
        if error is None:
            return self._status_on_return
        if isinstance(error, Denied) and self._started_at is None:
            return "denied"
        return "error" if isinstance(error, Exception) else "cancelled"

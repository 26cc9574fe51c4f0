"""Writing to a log: retries that store nothing twice, and outcomes that wait for the log to come back."""

from __future__ import annotations

import atexit
import contextlib
import logging
import os
import time
from typing import Any

from ._errors import Error, NotRecorded, Unavailable
from ._link import Link
from ._threads import Abandoned, check_still_wanted

logger = logging.getLogger("peaklog")

# The failures of a node after which the same request may well succeed. A proxy's error page is a `bad_reply`.
_PASSING = frozenset({"node_unreachable", "bad_reply", "overloaded", "too_slow", "store_busy", "internal"})
_FIRST_PAUSE = 0.02
_LONGEST_PAUSE = 0.5


def random_id() -> str:
    return os.urandom(12).hex()


def not_recorded(what: str, cause: Error) -> NotRecorded:
    return NotRecorded(cause.code, f"{what}: {cause.message}", cause.hint)


class Writer:
    """All that one `Log` writes to its runs goes through here."""

    def __init__(self, link: Link) -> None:
        self.link = link
        self._unsent: list[tuple[str, dict[str, Any]]] = []
        # For each run with an outcome that the log refused, why. An entry goes once it has been raised.
        self._refused: dict[str, str] = {}

    def send(self, name: str, /, **arguments: object) -> Any:
        """Sends a request that is harmless to repeat, after any outcomes that still wait."""
        self.flush()
        return self._retrying(name, arguments)

    def record(self, run: str, event: dict[str, Any]) -> int:
        """Stores an event durably, and returns its `seq`."""
        # A node's reply can be lost. With an id, the event is stored once however often it is sent.
        if not self.link.is_folder and "id" not in event:
            event["id"] = random_id()
        seq: int = self.send("record", run=run, event=event)["seqs"][0]
        return seq

    def record_outcome(self, run: str, event: dict[str, Any]) -> int | None:
        """As `record`, for the outcome of an action that has happened.

        An exception here would cost the caller the action's result, and might have it act again. So an
        outcome that the log cannot take now is kept, and is sent before the next record. `settle` raises for
        one that is still missing when its run's block ends.
        """
        try:
            return self.record(run, event)
        except Unavailable as error:
            self._keep(run, event)
            logger.warning("an outcome in the run %s is not recorded yet: %s", run, error.message)
        except Error as error:
            self._note_refusal(run, error)
        except (Abandoned, KeyboardInterrupt):
            self._keep(run, event)
            raise
        return None

    def flush(self) -> None:
        """Sends the outcomes that wait. It raises if the log is still unavailable."""
        for waiting in list(self._unsent):
            run, event = waiting
            try:
                self._retrying("record", {"run": run, "event": event})
            except Unavailable:
                raise
            except Error as error:
                self._note_refusal(run, error)
            # Another thread may have sent it too.
            with contextlib.suppress(ValueError):
                self._unsent.remove(waiting)

    def settle(self, run: str | None = None) -> None:
        """Raises `NotRecorded` unless the log has the outcome of every action, in one run or in all."""
        if any(run in (None, waiting) for waiting, _ in list(self._unsent)):
            try:
                self.flush()
            except Error as error:
                raise not_recorded("an action happened, but its outcome was not recorded", error) from error
        for refused in list(self._refused) if run is None else [run]:
            if (why := self._refused.pop(refused, None)) is not None:
                raise NotRecorded("outcome_lost", _lost(refused, why), "do not repeat the action")

    def _keep(self, run: str, event: dict[str, Any]) -> None:
        self._unsent.append((run, {"id": random_id(), **event}))
        atexit.unregister(self._flush_at_exit)
        atexit.register(self._flush_at_exit)

    def _flush_at_exit(self) -> None:
        try:
            self.flush()
        except Error as error:
            logger.error("the program ends with an outcome that is not recorded: %s", error.message)

    def _note_refusal(self, run: str, error: Error) -> None:
        self._refused[run] = error.message
        logger.error("%s", _lost(run, error.message))

    def _retrying(self, name: str, arguments: dict[str, object]) -> Any:
        if self.link.is_folder:
            return self.link.ask(name, **arguments)
        deadline = time.monotonic() + self.link.timeout
        pause = _FIRST_PAUSE
        while True:
            try:
                return self.link.ask(name, deadline, **arguments)
            except Unavailable as error:
                if error.code not in _PASSING or time.monotonic() + pause >= deadline:
                    raise
            time.sleep(pause)
            check_still_wanted()
            pause = min(2 * pause, _LONGEST_PAUSE)


def _lost(run: str, why: str) -> str:
    return f"an action in the run {run} happened, but the log refused its outcome: {why}"

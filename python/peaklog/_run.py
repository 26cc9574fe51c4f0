"""A run, and the events that it has recorded."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from types import TracebackType
from typing import Any

from . import _current, _native
from ._action import Action, Approve
from ._bodies import body_of
from ._errors import Error, UsageError
from ._link import StrPath, work_alone
from ._receipt import Receipt, fetched, plain_path
from ._values import content_of
from ._verify import ABSENT
from ._writer import Writer, logger, not_recorded


@dataclass(frozen=True)
class Recorded:
    """An event that is on disk. `seq` is its position in `run`."""

    run: Run = field(compare=False)
    seq: int

    def receipt(self, *, disclose: bool = False, wait: bool = False, timeout: float | None = None) -> Receipt:
        """The event's receipt. See `Run.receipt`."""
        return self.run.receipt(self.seq, disclose=disclose, wait=wait, timeout=timeout)


class Run:
    """One execution of an agent, from `Log.run` or `Log.join`. Any number of threads may record in it.

    Inside `with`, it is the current run. Leaving the block seals it, or abandons it after an exception.
    A run that was joined, unpickled or inherited by a fork is left open.

    Attributes:
        id: Its id.
    """

    def __init__(self, writer: Writer, id: str, *, is_own: bool) -> None:
        self.id = id
        self._writer = writer
        self._owner = os.getpid() if is_own else None

    def __repr__(self) -> str:
        return f"<peaklog.Run {self.id}>"

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_owner": None}

    def __enter__(self) -> Run:
        _current.enter(self)
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: TracebackType | None) -> None:
        _current.leave(self)
        self._end_after(error)

    def record(
        self, kind: str, /, *, public: Mapping[str, object] | None = None, **fields: object
    ) -> Recorded:
        """Records an event, and returns once it is on disk.

        Args:
            kind: Any name, such as `llm_call`.
            public: Fields that stay readable for good.
            fields: The format's metadata stays readable, such as `id`, `model` and `principal`. Every other
                field is hashed here, and only a salted commitment to it is stored.

        Raises:
            NotRecorded: The log did not acknowledge it.
        """
        try:
            return Recorded(
                self, self._writer.record(self.id, {**body_of(kind, fields, public), "kind": kind})
            )
        except Error as error:
            raise not_recorded("the event was not recorded", error) from error

    def act(
        self,
        tool: str,
        /,
        *,
        input: object = ABSENT,
        approve: Approve | None = None,
        public: Mapping[str, object] | None = None,
        **fields: object,
    ) -> Action:
        """An action, whose `with` block runs only once its intent is on disk.

        Args:
            tool: Its name, which stays readable.
            input: What it is given.
            approve: Is asked for a `Decision` once the intent is on disk.
            public: As in `record`.
            fields: As in `record`. With an `id`, the action happens at most once in this run.
        """
        return Action(self._writer, self.id, tool, input, fields=fields, public=public, approve=approve)

    def read(
        self,
        source: StrPath,
        /,
        *,
        content: object = ABSENT,
        commit: str | None = None,
        ranges: Sequence[tuple[int, int]] = (),
    ) -> None:
        """Notes that the run has read a file or a URL. Its name and unsalted digest stay readable.

        Args:
            source: A file, which is hashed, or a URL, which loses its password, query and tokens.
            content: What was read, to hash in place of the file.
            commit: The commit at which it was read.
            ranges: The bytes that were read, each from a start up to but not including an end.
        """
        read: dict[str, object] = {"path": source, "commit": commit, "ranges": list(ranges)}
        try:
            if content is not ABSENT:
                read["digest"] = "blake3:" + _native.digest(content_of(content, strict=True)[0], False)
            elif "://" not in os.fspath(source):
                read["digest"] = "blake3:" + work_alone("digest", path=plain_path(source), kind="blake3")
            self._writer.send("read", run=self.id, reads={"reads": [read]})
        except Error as error:
            raise not_recorded("the read was not recorded", error) from error

    def seal(self, reason: str | None = None) -> None:
        """Ends the run as it should end. Every auditor can read the reason."""
        self._end("seal", reason)

    def abandon(self, reason: str | None = None) -> None:
        """Gives the run up. Every auditor can read the reason."""
        self._end("abandon", reason)

    def receipt(
        self, seq: int, /, *, disclose: bool = False, wait: bool = False, timeout: float | None = None
    ) -> Receipt:
        """The receipt of one event, which reveals no other.

        Args:
            seq: The event's position in the run.
            disclose: Whether to include its salts, with which its content can be checked, or guessed.
            wait: Whether to wait until the log's keeper has anchored it.
            timeout: The seconds after which that wait raises `Pending`.
        """
        link = self._writer.link
        answer = link.work("event_receipt", run=self.id, seq=seq, disclose=disclose)
        return fetched(link, answer, wait=wait, timeout=timeout)

    def prove(self, content: object, /, *, wait: bool = False, timeout: float | None = None) -> Receipt:
        """The receipt of the earliest event that commits to this value. It discloses that one salt."""
        link = self._writer.link
        answer = link.work("content_receipt", [content_of(content, strict=True)[0]], run=self.id)
        return fetched(link, answer, wait=wait, timeout=timeout)

    def export(
        self, path: StrPath | None = None, /, *, disclose: bool = False, replace: bool = False
    ) -> Path:
        """Writes the run file, by default as `ID.peak.jsonl`. With `disclose` it has the salts."""
        path = f"{self.id}.peak.jsonl" if path is None else path
        self._writer.link.work(
            "export_run", run=self.id, disclose=disclose, path=plain_path(path), replace=replace
        )
        return Path(path)

    def _end(self, how: str, reason: str | None) -> None:
        if reason is not None and not isinstance(reason, str):
            raise UsageError("usage", "a reason is a string")
        try:
            self._writer.send(how, run=self.id, reason=reason)
        except Error as error:
            raise not_recorded(f"the end of the run {self.id} was not recorded", error) from error
        self._owner = None

    def _end_after(self, error: BaseException | None) -> None:
        """Ends the run as its block ended, if that is this process's to do.

        No block ends well with an action whose outcome is not recorded.
        """
        is_own = self._owner == os.getpid()
        if error is None or (isinstance(error, SystemExit) and error.code in (None, 0)):
            if is_own:
                self.seal()
            self._writer.settle(self.id)
            return
        if not is_own:
            return
        try:
            # The exception's message may hold anything, so only its type is named.
            self.abandon(type(error).__name__)
        except Error as failure:
            # The block's own exception is the one that the caller needs.
            logger.warning("%s", failure.message)

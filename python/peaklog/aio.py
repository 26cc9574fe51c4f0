"""Peaklog's calls for asyncio. None blocks the event loop, and cancelling a task ends its wait.

    log = await peaklog.aio.open(".peaklog", create=True)     # or peaklog.aio.Log(a_log)
    async with log.run(principal="support-bot") as run:
        await run.record("llm_call", input=prompt, output=reply)

Each call takes the arguments of its namesake in `peaklog`, and the two kinds share the current run.
"""

from __future__ import annotations

import functools
import itertools
from collections.abc import AsyncIterator, Callable, Coroutine, Generator, Iterator
from dataclasses import dataclass, field
from types import TracebackType
from typing import Any, Concatenate, ParamSpec, TypeVar

from . import _current, _log, _open, _run, _verify
from ._action import Action
from ._link import StrPath
from ._receipt import Receipt
from ._threads import finish_in_thread, in_thread

__all__ = [
    "Log",
    "OpeningRun",
    "Recorded",
    "Run",
    "audit",
    "connect",
    "load",
    "open",
    "save",
    "verify",
    "verify_all",
]

P = ParamSpec("P")
R = TypeVar("R")
S = TypeVar("S")

_ITEMS_AT_ONCE = 1000


def _function(call: Callable[P, R]) -> Callable[P, Coroutine[Any, Any, R]]:
    @functools.wraps(call)
    async def function(*args: P.args, **kwargs: P.kwargs) -> R:
        return await in_thread(lambda: call(*args, **kwargs))

    return function


def _method(call: Callable[Concatenate[S, P], R]) -> Callable[Concatenate[Any, P], Coroutine[Any, Any, R]]:
    @functools.wraps(call)
    async def method(self: Any, /, *args: P.args, **kwargs: P.kwargs) -> R:
        return await in_thread(lambda: call(self.blocking, *args, **kwargs))

    return method


def _iterating(
    call: Callable[Concatenate[S, P], Iterator[R]],
) -> Callable[Concatenate[Any, P], AsyncIterator[R]]:
    @functools.wraps(call)
    async def method(self: Any, /, *args: P.args, **kwargs: P.kwargs) -> AsyncIterator[R]:
        items = call(self.blocking, *args, **kwargs)
        while page := await in_thread(lambda: list(itertools.islice(items, _ITEMS_AT_ONCE))):
            for item in page:
                yield item

    return method


def _recording(
    call: Callable[Concatenate[_run.Run, P], _run.Recorded],
) -> Callable[Concatenate[Any, P], Coroutine[Any, Any, Recorded]]:
    @functools.wraps(call)
    async def method(self: Run, /, *args: P.args, **kwargs: P.kwargs) -> Recorded:
        return Recorded(self, (await in_thread(lambda: call(self.blocking, *args, **kwargs))).seq)

    return method


def _acting(call: Callable[Concatenate[_run.Run, P], Action]) -> Callable[Concatenate[Any, P], Action]:
    @functools.wraps(call)
    def method(self: Run, /, *args: P.args, **kwargs: P.kwargs) -> Action:
        return call(self.blocking, *args, **kwargs)

    return method


def _opening(call: Callable[Concatenate[_log.Log, P], _run.Run]) -> Callable[Concatenate[Any, P], OpeningRun]:
    @functools.wraps(call)
    def method(self: Log, /, *args: P.args, **kwargs: P.kwargs) -> OpeningRun:
        return OpeningRun(lambda: call(self.blocking, *args, **kwargs))

    return method


@dataclass(frozen=True)
class Recorded:
    """An event that is on disk. `seq` is its position in `run`."""

    run: Run = field(compare=False)
    seq: int

    async def receipt(
        self, *, disclose: bool = False, wait: bool = False, timeout: float | None = None
    ) -> Receipt:
        """The event's receipt. See `Run.receipt`."""
        return await self.run.receipt(self.seq, disclose=disclose, wait=wait, timeout=timeout)


class Run:
    """As `peaklog.Run`, for `async with`.

    Attributes:
        id: Its id.
        blocking: The same run, with calls that block.
    """

    def __init__(self, blocking: _run.Run) -> None:
        self.id = blocking.id
        self.blocking = blocking

    def __repr__(self) -> str:
        return f"<peaklog.aio.Run {self.id}>"

    async def __aenter__(self) -> Run:
        _current.enter(self.blocking)
        return self

    async def __aexit__(
        self, kind: object, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        _current.leave(self.blocking)
        await finish_in_thread(lambda: self.blocking._end_after(error))

    record = _recording(_run.Run.record)
    act = _acting(_run.Run.act)
    read = _method(_run.Run.read)
    seal = _method(_run.Run.seal)
    abandon = _method(_run.Run.abandon)
    receipt = _method(_run.Run.receipt)
    prove = _method(_run.Run.prove)
    export = _method(_run.Run.export)


class OpeningRun:
    """What `Log.run` returns. Use it in `async with`, or await it for a run that you end yourself."""

    def __init__(self, open_run: Callable[[], _run.Run]) -> None:
        self._open_run = open_run
        self._opened: list[Run] = []

    def __await__(self) -> Generator[Any, None, Run]:
        return self._open().__await__()

    async def __aenter__(self) -> Run:
        return await (await self._open()).__aenter__()

    async def __aexit__(
        self, kind: object, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        await self._opened.pop().__aexit__(kind, error, traceback)

    async def _open(self) -> Run:
        try:
            await finish_in_thread(lambda: self._opened.append(Run(self._open_run())))
        except BaseException as error:
            # A task that is cancelled while its run opens leaves no open run behind.
            if self._opened:
                await self.__aexit__(None, error, None)
            raise
        return self._opened[-1]


class Log:
    """As `peaklog.Log`, from `peaklog.aio.open`, `peaklog.aio.connect`, or a log that is open already.

    Attributes:
        blocking: The same log, with calls that block.
        tool: As `peaklog.Log.tool`, which never blocks the event loop for an async function.
    """

    def __init__(self, blocking: _log.Log) -> None:
        self.blocking = blocking
        self.tool = blocking.tool

    async def __aenter__(self) -> Log:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def origin(self) -> str:
        """The log's identity, as the log itself gives it. Verifiers pin this."""
        return await in_thread(lambda: self.blocking.origin)

    def join(self, run: str, /) -> Run:
        """A run that exists, to record in or to prove from. Its block does not end it."""
        return Run(self.blocking.join(run))

    @property
    def current_run(self) -> Run | None:
        """The innermost run of this log that the present task is inside."""
        run = self.blocking.current_run
        return None if run is None else Run(run)

    close = _method(_log.Log.close)
    status = _method(_log.Log.status)
    run = _opening(_log.Log.run)
    runs = _iterating(_log.Log.runs)
    show = _method(_log.Log.show)
    events = _iterating(_log.Log.events)
    explain = _method(_log.Log.explain)
    influenced = _method(_log.Log.influenced)
    stamp = _method(_log.Log.stamp)
    stamp_all = _method(_log.Log.stamp_all)
    stamp_value = _method(_log.Log.stamp_value)
    stamp_digest = _method(_log.Log.stamp_digest)
    prove = _method(_log.Log.prove)
    upgrade = _method(_log.Log.upgrade)
    upgrade_all = _method(_log.Log.upgrade_all)
    anchor = _method(_log.Log.anchor)
    export = _method(_log.Log.export)
    audit = _method(_log.Log.audit)


async def open(path: StrPath | None = None, /, *, create: bool = False, name: str = "") -> Log:
    """As `peaklog.open`."""
    return Log(await in_thread(lambda: _open.open(path, create=create, name=name)))


async def connect(url: str | None = None, /, *, token: str | None = None, timeout: float = 10.0) -> Log:
    """As `peaklog.connect`."""
    return Log(await in_thread(lambda: _open.connect(url, token=token, timeout=timeout)))


verify = _function(_verify.verify)
verify_all = _function(_verify.verify_all)
audit = _function(_verify.audit)
load = _function(Receipt.load)
save = _function(Receipt.save)

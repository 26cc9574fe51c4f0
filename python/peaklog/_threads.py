"""Running blocking calls beside an event loop, and ending their waits when a task is cancelled."""

from __future__ import annotations

import contextvars
import math
import os
import time
from collections.abc import Callable
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    import asyncio
    from concurrent.futures import ThreadPoolExecutor

T = TypeVar("T")

# Threads start only when they are needed. There are many, since a wait for an anchor holds one for long.
_MAX_THREADS = 512
# How long a cancelled task still waits for a record that is under way, in seconds.
_GRACE = 2.0

_executor: ThreadPoolExecutor | None = None


class Abandoned(BaseException):
    """Ends a call whose task was cancelled. No caller sees it."""


class _Patience:
    """Until when a task still waits for its call."""

    until = math.inf


_patience: contextvars.ContextVar[_Patience] = contextvars.ContextVar("peaklog_patience")


def check_still_wanted() -> None:
    """Raises `Abandoned` if this thread works for a task that no longer waits."""
    patience = _patience.get(None)
    if patience is not None and time.monotonic() >= patience.until:
        raise Abandoned


def _start(call: Callable[[], T]) -> tuple[asyncio.Future[T], _Patience]:
    # A program without an event loop is spared these imports.
    import asyncio
    from concurrent.futures import ThreadPoolExecutor

    global _executor
    if _executor is None:
        _executor = ThreadPoolExecutor(_MAX_THREADS, thread_name_prefix="peaklog")
    patience = _Patience()
    context = contextvars.copy_context()
    context.run(_patience.set, patience)
    return asyncio.get_running_loop().run_in_executor(_executor, context.run, call), patience


async def in_thread(call: Callable[[], T]) -> T:
    """Awaits `call`. A cancellation takes effect at once, and ends the call's wait."""
    future, patience = _start(call)
    try:
        return await future
    finally:
        patience.until = 0


async def finish_in_thread(call: Callable[[], T]) -> T:
    """Awaits `call`. A cancellation takes effect once the call has ended, which it gets a moment to do."""
    import asyncio

    future, patience = _start(call)
    cancellation = None
    while not future.done():
        try:
            await asyncio.wait([future])
        except asyncio.CancelledError as error:
            cancellation = error
            patience.until = min(patience.until, time.monotonic() + _GRACE)
    if cancellation is not None:
        # Asking for the exception tells asyncio that it was not overlooked.
        future.exception()
        raise cancellation
    return future.result()


def _forget_threads() -> None:
    global _executor
    _executor = None


os.register_at_fork(after_in_child=_forget_threads)

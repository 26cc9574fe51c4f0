"""The runs that the present thread or task is inside."""

from __future__ import annotations

import contextvars
from collections.abc import Callable
from typing import TYPE_CHECKING

from ._link import Link

if TYPE_CHECKING:
    from ._run import Run

# The outermost run comes first. Runs of several logs may be current at once.
_runs: contextvars.ContextVar[tuple[Run, ...]] = contextvars.ContextVar("peaklog_runs", default=())

# For a framework whose callbacks cannot set a context variable. Each is given the current run so far, and
# returns that, or the framework's own run within it.
finders: list[Callable[[Link, Run | None], Run | None]] = []


def current_in(link: Link) -> Run | None:
    """The innermost current run of this log."""
    run = next((run for run in reversed(_runs.get()) if run._writer.link.place == link.place), None)
    for find in finders:
        run = find(link, run)
    return run


def enter(run: Run) -> None:
    _runs.set((*_runs.get(), run))


def leave(run: Run) -> None:
    # A generator may be closed in another context than it began in, where a token could not be reset.
    _runs.set(tuple(other for other in _runs.get() if other is not run))

"""Getting hold of a log."""

from __future__ import annotations

import os

from ._errors import UsageError
from ._link import Link, StrPath
from ._log import Log


def open(path: StrPath | None = None, /, *, create: bool = False, name: str = "") -> Log:
    """Opens the log in a folder. Any number of threads and processes may do so at once.

    Args:
        path: The folder. The default is `PEAKLOG_DIR`, or else `.peaklog`.
        create: Whether to make a log if the folder has none.
        name: A label for a new log, which anyone with a receipt can read.
    """
    folder = path if path is not None else os.environ.get("PEAKLOG_DIR") or ".peaklog"
    if "://" in os.fspath(folder):
        raise UsageError("usage", "peaklog.open() takes a folder, not a URL", "call peaklog.connect(url)")
    link = Link(os.path.realpath(folder), is_folder=True)
    try:
        link.open()
    except UsageError as error:
        if not create or error.code != "no_log":
            raise
        link.create(name)
        link.open()
    return Log(link)


def connect(url: str | None = None, /, *, token: str | None = None, timeout: float = 10.0) -> Log:
    """Reaches the log behind a node, or a tenant's at `URL/logs/NAME`. Nothing is sent yet.

    Args:
        url: The default is `PEAKLOG_NODE`.
        token: The default is `PEAKLOG_TOKEN`.
        timeout: For how many seconds a record is tried, before `NotRecorded` is raised.
    """
    url = url or os.environ.get("PEAKLOG_NODE")
    if not url:
        raise UsageError("bad_url", "no node was named", "pass its URL, or set PEAKLOG_NODE")
    if not timeout > 0:
        raise UsageError("usage", "timeout= is a number of seconds above zero")
    token = token if token is not None else os.environ.get("PEAKLOG_TOKEN")
    link = Link(url.strip().rstrip("/"), is_folder=False, token=token or None, timeout=timeout)
    link.open()
    return Log(link)

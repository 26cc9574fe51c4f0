"""The way to one log through the native module, kept sound across threads and forks.

SQLite keeps its locks in the memory of the process. A forked child would inherit that memory but not the
locks, and could then lose records. So every folder is closed before a fork, and each process opens it
again when it next needs it.
"""

from __future__ import annotations

import fcntl
import json
import math
import os
import threading
import time
import weakref
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from . import _native
from ._errors import Unavailable, UsageError, from_native
from ._threads import check_still_wanted

T = TypeVar("T")
StrPath = str | os.PathLike[str]

_to_request = json.JSONEncoder(
    ensure_ascii=False, separators=(",", ":"), default=os.fspath, allow_nan=False
).encode


class _Gate:
    """Keeps calls on folders and forks apart."""

    def __init__(self) -> None:
        # Every record takes this lock twice, and that is faster without the condition around it.
        self._lock = threading.RLock()
        self.changed = threading.Condition(self._lock)
        self.callers: list[int] = []
        self.forks = 0

    def __enter__(self) -> None:
        me = threading.get_ident()
        with self._lock:
            while self.forks and me not in self.callers:
                self.changed.wait()
            self.callers.append(me)

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self.callers.remove(threading.get_ident())
            if self.forks:
                self.changed.notify_all()


class _MakeWayForFork(BaseException):
    """Ends a wait for an anchor, which begins again after the fork."""


_gate = _Gate()
_links: weakref.WeakSet[Link] = weakref.WeakSet()


def call_native(call: Callable[[str], str], name: str, arguments: dict[str, Any]) -> Any:
    """Sends one request to the native module, and returns its answer."""
    try:
        request = _to_request({name: arguments})
    except (TypeError, ValueError) as error:
        raise UsageError("usage", f"an argument is wrong: {error}") from None
    try:
        return json.loads(call(request))
    except _native.Failure as failure:
        raise from_native(failure) from None
    except UnicodeEncodeError:
        raise UsageError("usage", "a name or a path is not valid Unicode") from None


def work_alone(name: str, content: Sequence[bytes] = (), /, **arguments: object) -> Any:
    """Sends a request that needs no log."""
    return _work(_native.Handle(), name, content, arguments)


def _work(handle: _native.Handle, name: str, content: Sequence[bytes], arguments: dict[str, Any]) -> Any:
    return call_native(lambda request: handle.work(request, content, check_still_wanted), name, arguments)


class Link:
    """A folder or a node. It is opened on first use in each process."""

    def __init__(
        self, place: str, *, is_folder: bool, token: str | None = None, timeout: float = math.inf
    ) -> None:
        self.place = place
        self.is_folder = is_folder
        self.timeout = timeout
        self._token = token
        self._handle: _native.Handle | None = None
        self._process = os.getpid()
        self._opening = threading.RLock()
        self._is_closed = False
        with _gate.changed:
            _links.add(self)

    def __getstate__(self) -> dict[str, Any]:
        return {
            "place": self.place,
            "is_folder": self.is_folder,
            "token": self._token,
            "timeout": self.timeout,
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        Link.__init__(self, **state)

    def open(self) -> None:
        """Opens it now, so that a wrong folder or URL is reported at once."""
        self._with_handle(lambda _: None)

    def create(self, name: str) -> None:
        """Makes a log in the folder, unless another process is faster."""
        parent = os.path.dirname(self.place)
        with _gate:
            try:
                os.makedirs(parent, exist_ok=True)
                lock = os.open(parent, os.O_RDONLY)
            except OSError as error:
                raise UsageError("bad_path", f"{parent}: {error.strerror}") from None
            handle = _native.Handle()
            try:
                fcntl.flock(lock, fcntl.LOCK_EX)
                _work(handle, "open", (), {"dir": self.place, "create": True, "name": name})
            finally:
                handle.close()
                os.close(lock)

    def close(self) -> None:
        self._is_closed = True
        with _gate:
            self._release()

    def ask(self, name: str, deadline: float = math.inf, /, **arguments: object) -> Any:
        """Sends a request that is one call of the log. It gives up at `deadline`, by `time.monotonic`."""

        def check() -> None:
            check_still_wanted()
            if time.monotonic() > deadline:
                hint = "peaklog.connect() takes a longer timeout="
                raise Unavailable("node_unreachable", "the node did not answer in time", hint)

        return self._with_handle(
            lambda handle: call_native(lambda text: handle.ask(text, check), name, arguments)
        )

    def work(self, name: str, content: Sequence[bytes] = (), /, **arguments: object) -> Any:
        """Sends a request that works on files or asks chains."""
        return self._with_handle(lambda handle: _work(handle, name, content, arguments))

    def wait(self, name: str, content: Sequence[bytes], timeout: float | None, /, **arguments: object) -> Any:
        """As `work`, for a request that may wait for long and can safely be begun again."""
        deadline = math.inf if timeout is None else time.monotonic() + timeout

        def check() -> None:
            check_still_wanted()
            if self._is_closed:
                raise _closed()
            if self.is_folder and _gate.forks:
                raise _MakeWayForFork

        def send(handle: _native.Handle) -> Any:
            left = None if deadline == math.inf else deadline - time.monotonic()
            return call_native(
                lambda text: handle.work(text, content, check), name, {**arguments, "timeout": left}
            )

        while True:
            try:
                return self._with_handle(send)
            except _MakeWayForFork:
                continue

    def _with_handle(self, use: Callable[[_native.Handle], T]) -> T:
        if not self.is_folder:
            return use(self._own_handle())
        with _gate:
            return use(self._own_handle())

    def _own_handle(self) -> _native.Handle:
        if self._is_closed:
            raise _closed()
        if self._process != os.getpid():
            self._adopt()
        elif self._handle is not None:
            return self._handle
        with _gate.changed:
            is_inherited = self.is_folder and any(link._is_inherited(self.place) for link in _links)
        if is_inherited:
            message = "this process was forked with the log's folder open, and could lose records"
            raise UsageError(
                "forked", message, "open the log after the fork, or reach it with peaklog.connect()"
            )
        with self._opening:
            if self._handle is None:
                handle = _native.Handle()
                if self.is_folder:
                    _work(handle, "open", (), {"dir": self.place, "create": False, "name": ""})
                else:
                    _work(handle, "connect", (), {"url": self.place, "token": self._token})
                self._handle = handle
            return self._handle

    def _is_inherited(self, folder: str) -> bool:
        """Whether a fork that ran none of Python's hooks left this folder open here."""
        return self.place == folder and self._handle is not None and self._process != os.getpid()

    def _adopt(self) -> None:
        """Makes the link this process's own, unless it holds another process's open folder."""
        if not (self.is_folder and self._handle is not None):
            self._handle = None
            self._opening = threading.RLock()
            self._process = os.getpid()

    def _release(self) -> None:
        if self._process == os.getpid() and self._handle is not None:
            self._handle.close()
            self._handle = None


def _closed() -> UsageError:
    return UsageError("closed", "the log is closed")


def _before_fork() -> None:
    me = threading.get_ident()
    with _gate.changed:
        _gate.forks += 1
        # A signal handler may fork in the middle of this thread's own call, which it cannot wait for.
        if me in _gate.callers:
            return
        _gate.changed.wait_for(lambda: not _gate.callers)
        for link in list(_links):
            if link.is_folder:
                link._release()


def _after_fork_in_parent() -> None:
    with _gate.changed:
        _gate.forks -= 1
        _gate.changed.notify_all()


def _after_fork_in_child() -> None:
    global _gate
    _gate = _Gate()
    for link in list(_links):
        link._adopt()


os.register_at_fork(
    before=_before_fork, after_in_parent=_after_fork_in_parent, after_in_child=_after_fork_in_child
)

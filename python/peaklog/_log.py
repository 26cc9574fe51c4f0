"""A log, in a folder or behind a node."""

from __future__ import annotations

import functools
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, TypeVar, overload

from . import _tool
from ._action import Approve
from ._anchor import anchor_folder, wait_for_node
from ._bodies import body_of, readable
from ._current import current_in
from ._decode import decode
from ._errors import Error, from_failure, raise_gravest
from ._link import Link, StrPath
from ._receipt import Receipt, fetched, plain_path, upgraded
from ._run import Run
from ._values import digest_of
from ._verify import Pins, audit_with, path_list, rpc_urls, text_list, with_zone
from ._writer import Writer, not_recorded, random_id
from .results import (
    Anchored,
    AuditReport,
    Event,
    Explanation,
    FileResult,
    Influence,
    RunDetail,
    RunSummary,
    Status,
)

if TYPE_CHECKING:
    from typing_extensions import Unpack

F = TypeVar("F", bound=Callable[..., Any])
Kind = Literal["blake3", "sha256", "keccak256", "json"]


class Log:
    """A log, from `peaklog.open` or `peaklog.connect`. It works across threads, forks and pickling."""

    def __init__(self, link: Link) -> None:
        self._link = link
        self._writer = Writer(link)

    def __repr__(self) -> str:
        # A node's URL may hold a password.
        return f"<peaklog.Log {self._link.place if self._link.is_folder else 'behind a node'}>"

    def __enter__(self) -> Log:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Lets go of the log. It first sends any waiting outcome, and raises if one is not recorded."""
        try:
            self._writer.settle()
        finally:
            self._link.close()

    @functools.cached_property
    def origin(self) -> str:
        """The log's identity, as the log itself gives it. Verifiers pin this."""
        origin: str = self._link.ask("origin")
        return origin

    def status(self) -> Status:
        """The log's size, and how its anchoring stands."""
        return decode(Status, self._link.ask("status"))

    def run(
        self,
        /,
        id: str | None = None,
        *,
        principal: str | None = None,
        on_behalf_of: str | None = None,
        purpose: str | None = None,
        lease: str | None = None,
        parent_run: str | None = None,
        continues: str | None = None,
        writers: Collection[str] = (),
        public: Mapping[str, object] | None = None,
        **fields: object,
    ) -> Run:
        """Opens a run. Inside another run of this log, it is that run's sub-agent.

        Args:
            id: The default is a random one.
            principal: Who acts. This and the other named arguments stay readable.
            on_behalf_of: For whom.
            purpose: To what end.
            lease: Under what authority.
            parent_run: The run that started this one, if not the current run.
            continues: The ended run that this one carries on.
            writers: The other tokens that may record in it.
            public: As in `Run.record`.
            fields: As in `Run.record`.

        Raises:
            NotRecorded: The log did not acknowledge it.
        """
        if parent_run is None and (parent := current_in(self._link)) is not None and parent.id != id:
            parent_run = parent.id
        authority = {"principal": principal, "on_behalf_of": on_behalf_of, "purpose": purpose, "lease": lease}
        links = {"parent_run": parent_run, "continues": continues, "writers": text_list(writers)}
        try:
            body = body_of("run_open", {**fields, **authority}, public)
            body.update({name: readable(value) for name, value in links.items() if value})
            body["id"] = f"run_{random_id()}" if id is None else readable(id)
            return Run(self._writer, self._writer.send("open_run", body=body), is_own=True)
        except Error as error:
            raise not_recorded("the run was not opened", error) from error

    def join(self, run: str, /) -> Run:
        """A run that exists, to record in or to prove from. Its block does not end it."""
        return Run(self._writer, run, is_own=False)

    @property
    def current_run(self) -> Run | None:
        """The innermost run of this log that the present thread or task is inside."""
        return current_in(self._link)

    @overload
    def tool(
        self,
        function: F,
        /,
        *,
        name: str | None = ...,
        public: Collection[str] = ...,
        approve: Approve | None = ...,
    ) -> F: ...

    @overload
    def tool(
        self, /, *, name: str | None = ..., public: Collection[str] = ..., approve: Approve | None = ...
    ) -> Callable[[F], F]: ...

    def tool(
        self,
        function: Any = None,
        /,
        *,
        name: str | None = None,
        public: Collection[str] = (),
        approve: Approve | None = None,
    ) -> Any:
        """Makes each call of a function an action: it runs only once its intent is on disk.

        The call is recorded in the current run, or else in a run of its own. Its input is a dict of the
        arguments, and its output the result or a list of all that a generator yields.

        Args:
            function: A plain or async function, generator or method. It keeps its signature.
            name: The default is the function's.
            public: The parameters whose values stay readable.
            approve: Is asked for a `Decision` before each call.
        """
        if function is None:
            return lambda function: _tool.wrap(self._writer, function, name, public, approve)
        return _tool.wrap(self._writer, function, name, public, approve)

    def runs(
        self,
        *,
        principal: str | None = None,
        on_behalf_of: str | None = None,
        state: Literal["open", "sealed", "abandoned"] | None = None,
        since: datetime | None = None,
        until: datetime | None = None,
        newest_first: bool = False,
    ) -> Iterator[RunSummary]:
        """The runs that match, fetched a page at a time."""
        wanted: dict[str, object] = {
            "principal": principal,
            "on_behalf_of": on_behalf_of,
            "state": state,
            "from": since and with_zone(since).isoformat(),
            "to": until and with_zone(until).isoformat(),
            "newest_first": newest_first,
        }
        while page := self._link.ask("runs", filter=wanted):
            yield from (decode(RunSummary, run) for run in page)
            wanted["after"] = page[-1]["run"]

    def show(self, run: str, /) -> RunDetail:
        """Where a run stands, with its intents that have no outcome."""
        return decode(RunDetail, self._link.ask("run", run=run))

    def events(self, run: str, /) -> Iterator[Event]:
        """A run's events as they are stored, fetched a page at a time."""
        seq = 0
        while page := self._link.ask("events", run=run, seq=seq):
            yield from (decode(Event, event) for event in page)
            seq += len(page)

    def explain(self, commit: str, /, *, repository: StrPath = ".") -> Explanation:
        """What stood behind a commit. Inside a git repository, `commit` may be any revision."""
        return decode(Explanation, self._link.work("explain", commit=commit, repository=repository))

    def influenced(self, read: StrPath, /, *, transitive: bool = False) -> Influence:
        """What was committed after reading a path, URL or digest. `transitive` follows what was written."""
        return decode(Influence, self._link.work("influenced", read=read, transitive=transitive))

    def stamp(
        self,
        path: StrPath,
        /,
        *,
        kind: Kind | None = None,
        output: StrPath | None = None,
        replace: bool = False,
        wait: bool = False,
        timeout: float | None = None,
    ) -> Receipt:
        """Logs a file's digest and writes its receipt, unless it has one that still matches.

        Args:
            path: The file.
            kind: How the digest is made. The default is BLAKE3, and `json` ignores a document's layout.
            output: Where the receipt goes, if not to `PATH.peak.json`.
            replace: Whether to replace a receipt that no longer matches. It is kept under another name.
            wait: Whether to wait until the log's keeper has anchored it.
            timeout: The seconds after which that wait raises `Pending`.
        """
        request = {
            "recursive": False,
            "kind": kind,
            "output": output and plain_path(output),
            "replace": replace,
        }
        [stamped] = _file_results(self._link.work("stamp", paths=[plain_path(path)], **request))
        return (
            self.upgrade(stamped.evidence, wait=True, timeout=timeout)
            if wait
            else Receipt.load(stamped.evidence)
        )

    def stamp_all(
        self, paths: Iterable[StrPath] | StrPath, /, *, kind: Kind | None = None, replace: bool = False
    ) -> list[FileResult]:
        """As `stamp`, for many files and whole folders. A failure is raised after all have been tried."""
        request = {"recursive": True, "kind": kind, "output": None, "replace": replace}
        return _file_results(self._link.work("stamp", paths=path_list(paths), **request))

    def stamp_value(self, value: object, /) -> Receipt:
        """Logs the digest of a value. `peaklog.verify(receipt, content=value)` checks it."""
        kind, digest = digest_of(value, strict=True).split(":")
        return self.stamp_digest(digest, kind="json" if kind == "json" else "blake3")

    def stamp_digest(self, digest: str, /, *, kind: Kind) -> Receipt:
        """Logs a digest that was made elsewhere, given in hex."""
        answer = self._link.work("stamp_digest", digest={"kind": kind, "digest": digest})
        return fetched(self._link, answer, wait=False, timeout=None)

    def prove(self, path: StrPath, /, *, wait: bool = False, timeout: float | None = None) -> Receipt:
        """Fetches the receipt of a file's earliest stamp."""
        return fetched(
            self._link, self._link.work("file_receipt", path=plain_path(path)), wait=wait, timeout=timeout
        )

    def upgrade(
        self,
        evidence: Receipt | StrPath,
        /,
        *,
        wait: bool = False,
        timeout: float | None = None,
        rpc_url: str | Sequence[str] | None = None,
    ) -> Receipt:
        """Returns the receipt with the anchors that are final by now. A file is upgraded in place.

        Args:
            evidence: A `Receipt`, or the path of a receipt, a run file or a stamped file.
            wait: Whether to wait until there is an anchor.
            timeout: The seconds after which that wait raises `Pending`.
            rpc_url: Whom to ask before an anchored file gains or loses an anchor, if not `ETH_RPC_URL`.
        """
        if isinstance(evidence, Receipt):
            return upgraded(self._link, evidence, wait=wait, timeout=timeout)
        request = {
            "paths": [plain_path(evidence)],
            "recursive": False,
            "rpc_urls": rpc_urls(rpc_url),
            "wait": wait,
        }
        [result] = _file_results(self._link.wait("upgrade", (), timeout, **request))
        return Receipt.load(result.evidence)

    def upgrade_all(
        self,
        paths: Iterable[StrPath] | StrPath,
        /,
        *,
        wait: bool = False,
        timeout: float | None = None,
        rpc_url: str | Sequence[str] | None = None,
    ) -> list[FileResult]:
        """As `upgrade`, for many files and all the evidence in any folder among them."""
        request = {"paths": path_list(paths), "recursive": True, "rpc_urls": rpc_urls(rpc_url), "wait": wait}
        return _file_results(self._link.wait("upgrade", (), timeout, **request))

    def anchor(
        self,
        *,
        wait: bool = False,
        timeout: float | None = None,
        chain: str | None = None,
        rpc_url: str | Sequence[str] | None = None,
        keystore: StrPath | None = None,
        password_file: StrPath | None = None,
    ) -> list[Anchored]:
        """Returns once the log as it is now is anchored on each of its chains, or is with its hub.

        A folder is anchored at once. A node anchors by its own schedule and with its own wallet, so there
        this waits until its entries are covered.

        Args:
            wait: Whether to go on until the anchor is final.
            timeout: The seconds after which `Pending` is raised.
            chain: The name of the one chain to use.
            rpc_url: RPCs in place of the saved ones. The default is `ETH_RPC_URL`.
            keystore: The keystore that pays, if not that of the environment.
            password_file: The file that holds its password.
        """
        if self._link.is_folder:
            return anchor_folder(
                self._link,
                wait=wait,
                timeout=timeout,
                chain=chain,
                rpc_url=rpc_url,
                keystore=keystore,
                password_file=password_file,
            )
        return wait_for_node(self._link, wait=wait, timeout=timeout, chain=chain)

    def export(self, path: StrPath, /, *, replace: bool = False) -> Path:
        """Writes the log file, for someone else's audit. It has no event and no stamped digest."""
        self._link.work("export_log", path=plain_path(path), replace=replace)
        return Path(path)

    def audit(
        self,
        *,
        runs: StrPath | None = None,
        hub: Iterable[StrPath] | StrPath = (),
        since: datetime | None = None,
        until: datetime | None = None,
        **pins: Unpack[Pins],
    ) -> AuditReport:
        """As `peaklog.audit`, for this log as it is now."""
        return audit_with(self._link.work, None, runs, hub, since, until, pins)


def _file_results(answers: list[dict[str, Any]]) -> list[FileResult]:
    raise_gravest(from_failure(answer["failure"]) for answer in answers if "failure" in answer)
    return [decode(FileResult, answer) for answer in answers]

"""Verifying and auditing. Each call raises unless the evidence holds."""

from __future__ import annotations

import math
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import datetime
from typing import TYPE_CHECKING, Any, Literal, TypedDict

from ._decode import decode
from ._errors import Error, Unavailable, Unchecked, UsageError, from_failure, from_report, raise_gravest
from ._link import StrPath, work_alone
from ._receipt import Receipt, plain_path
from ._values import content_of
from .results import AuditReport, Report

if TYPE_CHECKING:
    from typing_extensions import Unpack


class _Absent:
    """Stands for an argument that was left out, where `None` is a value like any other."""

    def __repr__(self) -> str:
        return "..."


ABSENT: Any = _Absent()


class Pins(TypedDict, total=False):
    """What a verifier knows from elsewhere. These are keyword arguments of `verify` and `audit`.

    Attributes:
        origin: The log must have this origin.
        key: This key, given by its id or its public bytes in hex, must have signed for the log.
        log_id: Count only anchors under these log ids.
        registry: Trust these contracts as well as the released registry.
        rpc_url: An RPC that you trust for each chain. The default is `ETH_RPC_URL`.
        finality: Which block settles an anchor.
        block: A chain's id and the hash of a final block, to check the anchors' evidence with no network.
        check_time: With `False`, all but the time is checked. That needs `origin` or `key`.
    """

    origin: str
    key: str
    log_id: str | Sequence[str]
    registry: str | Sequence[str]
    rpc_url: str | Sequence[str] | None
    finality: Literal["finalized", "latest"]
    block: tuple[int, str]
    check_time: bool


def verify(
    evidence: Receipt | StrPath | None = None,
    /,
    *,
    receipt: Receipt | StrPath | None = None,
    input: object = ABSENT,
    output: object = ABSENT,
    private: Mapping[str, object] | None = None,
    content: object = ABSENT,
    **pins: Unpack[Pins],
) -> Report:
    """Verifies a receipt, a run file or a stamped file, and returns only if it is proven.

    Args:
        evidence: A `Receipt`, or the path of a stamped file, a receipt or a run file.
        receipt: Evidence under any name. With a path as `evidence`, it is the receipt of that file.
        input: The value that the event's input must be.
        output: The value that the event's output must be.
        private: The values that these other fields of the event must be.
        content: A value that was stamped, or that some disclosed field of the event must be.
        pins: See `Pins`. With `check_time=False` the verdict is `intact`, and has no time.

    Raises:
        Invalid: The evidence is wrong.
        Pending: It is sound, but not anchored or not final yet.
        Unchecked: It could not be checked.
        UsageError: It could not be read.
    """
    if isinstance(evidence, Receipt):
        if receipt is not None:
            raise UsageError("usage", "two receipts were given")
        receipt = evidence
        evidence = None
    if evidence is None and receipt is None:
        raise UsageError("usage", "there is nothing to verify")

    shown = [("input", input), ("output", output), ("content", content)]
    shown_private = [({"private": name}, value) for name, value in (private or {}).items()]
    pieces = [
        (role, content_of(value, strict=True)[0])
        for role, value in shown + shown_private
        if value is not ABSENT
    ]
    if content is not ABSENT and not isinstance(receipt, Receipt):
        if evidence is not None and receipt is not None:
            raise UsageError("usage", "give a file or content=, not both")
        # The value takes the place of a stamped file, so the one path is that of the receipt.
        receipt = Receipt.load(receipt or evidence or "")
        evidence = None
    if isinstance(receipt, Receipt):
        pieces.append(("receipt", receipt.text.encode()))
    request = {
        "paths": [] if evidence is None else [plain_path(evidence)],
        "recursive": False,
        "evidence": None if receipt is None or isinstance(receipt, Receipt) else plain_path(receipt),
        "roles": [role for role, _ in pieces],
        "pins": _pins_of(pins),
    }
    [report] = _verify(request, [piece for _, piece in pieces])
    return report


def verify_all(paths: Iterable[StrPath] | StrPath, /, **pins: Unpack[Pins]) -> list[Report]:
    """Verifies many files, and all in any folder among them. It raises for the gravest that is not proven.

    In a folder, every file needs its receipt and every receipt its file.
    """
    request = {
        "paths": path_list(paths),
        "recursive": True,
        "evidence": None,
        "roles": [],
        "pins": _pins_of(pins),
    }
    return _verify(request, [])


def audit(
    log_file: StrPath,
    /,
    *,
    runs: StrPath | None = None,
    hub: Iterable[StrPath] | StrPath = (),
    since: datetime | None = None,
    until: datetime | None = None,
    **pins: Unpack[Pins],
) -> AuditReport:
    """Audits a pack or a log file, and returns only if it is proven whole. It raises as `verify` does.

    Args:
        log_file: A file from `Log.export` or `peaklog export`, or the folder of a pack. A pack brings its
            own runs, hubs and period; compare the report's `period` with the one that you wanted.
        runs: A folder that must have the file of every run.
        hub: For a member, the address or the log file of each of its hubs.
        since: Ask only about runs that had not ended before this time.
        until: Ask only about the time before this.
        pins: See `Pins`.
    """
    return audit_with(work_alone, plain_path(log_file), runs, hub, since, until, pins)


def audit_with(
    work: Callable[..., Any],
    file: StrPath | None,
    runs: StrPath | None,
    hub: Iterable[StrPath] | StrPath,
    since: datetime | None,
    until: datetime | None,
    pins: Pins,
) -> AuditReport:
    # The period is rounded outward to whole seconds, so that it leaves out no run.
    period = {
        "from": None if since is None else math.floor(with_zone(since).timestamp()),
        "to": None if until is None else math.ceil(with_zone(until).timestamp()),
    }
    if since is not None and until is not None and since >= until:
        raise UsageError("usage", "since= must be before until=")
    hubs = path_list(hub)
    if hubs and not pins.get("check_time", True):
        raise UsageError("usage", "give only one of hub= and check_time=False")
    try:
        answer = work("audit", file=file, runs=runs, hubs=hubs, pins=_pins_of(pins), **period)
    except Error as error:
        raise _as_verdict(error) from None
    for name in {"period", "claimed_period"} & answer.keys():
        answer[name] = {"since": answer[name]["from"], "until": answer[name]["to"]}
    report = decode(AuditReport, answer)
    if (failure := from_report(report)) is not None:
        raise failure
    return report


def _verify(request: Mapping[str, object], content: Sequence[bytes]) -> list[Report]:
    try:
        answers = work_alone("verify", content, **request)
    except Error as error:
        raise _as_verdict(error) from None
    reports = [decode(Report, {**it["report"], "path": it.get("path")}) for it in answers if "report" in it]
    failures = [_as_verdict(from_failure(it["failure"])) for it in answers if "failure" in it]
    raise_gravest([*failures, *filter(None, map(from_report, reports))])
    return reports


def _as_verdict(error: Error) -> Error:
    return Unchecked(error.code, error.message, error.hint) if isinstance(error, Unavailable) else error


def _pins_of(pins: Pins) -> dict[str, object]:
    for name, value in pins.items():
        if name not in Pins.__annotations__:
            raise TypeError(f"got an unexpected keyword argument {name!r}")
        # A pin from a setting that was never made must not quietly pin nothing.
        if name != "rpc_url" and value is not False and not value:
            raise UsageError("usage", f"{name}= is empty; give it a value, or leave it out")
    check_time = pins.get("check_time", True)
    if sum(("block" in pins, "finality" in pins, not check_time)) > 1:
        raise UsageError("usage", "give only one of block=, finality= and check_time=False")
    return {
        "origin": pins.get("origin"),
        "key": pins.get("key"),
        "log_ids": text_list(pins.get("log_id")),
        "registries": text_list(pins.get("registry")),
        "rpc_urls": rpc_urls(pins.get("rpc_url")),
        "finality": pins.get("finality"),
        "block": pins.get("block"),
        "check_time": check_time,
    }


def text_list(texts: str | Iterable[str] | None) -> list[str]:
    return [texts] if isinstance(texts, str) else list(texts or ())


def path_list(paths: Iterable[StrPath] | StrPath) -> list[StrPath]:
    return [plain_path(path) for path in ([paths] if isinstance(paths, (str, os.PathLike)) else paths)]


def rpc_urls(given: str | Sequence[str] | None) -> list[str]:
    return text_list(given or os.environ.get("ETH_RPC_URL") or None)


def with_zone(time: datetime) -> datetime:
    if time.utcoffset() is None:
        raise UsageError("bad_time", "a time needs its zone", "pass tzinfo=datetime.timezone.utc")
    return time

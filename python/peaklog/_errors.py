"""The one tree of exceptions, and hints that name Python's calls."""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping
from typing import Any

from . import _native
from .results import Report


class Error(Exception):
    """The base of all of Peaklog's exceptions. None holds a key, a token or an RPC's URL.

    Attributes:
        code: A stable name for the cause, the same as on the command line and over HTTP.
        message: What happened, for people.
        hint: The next step, if one is known.
        report: The verifier's whole report, if this is a verdict.
    """

    def __init__(
        self, code: str, message: str, hint: str | None = None, report: Report | None = None
    ) -> None:
        super().__init__(code, message, hint, report)
        self.code = code
        self.message = message
        self.hint = hint
        self.report = report

    def __str__(self) -> str:
        text = f"{self.message} ({self.code})"
        return f"{text}\nhint: {self.hint}" if self.hint else text


class UsageError(Error):
    """The call, its input or the settings must change."""


class NotFound(UsageError):
    """There is no such run, event, receipt or commit."""


class Conflict(UsageError):
    """The call clashes with what is stored, such as a run that has ended or a file that exists."""


class Forbidden(UsageError):
    """There is no live token, or it may not do this."""


class Invalid(Error):
    """The evidence is wrong, or the store is damaged."""


class Pending(Error):
    """It is sound so far, but not anchored or not final yet."""


class Unavailable(Error):
    """An RPC, a node or the disk failed. Trying again may work."""


class Unchecked(Unavailable):
    """The evidence could not be checked. That says nothing for or against it."""


class NotRecorded(Error):
    """The log did not acknowledge a record. If that was an intent, the action did not happen."""


class Denied(Error):
    """An approval was refused, so the action did not happen."""


_BY_KIND: dict[str, type[Error]] = {
    "usage": UsageError,
    "not_found": NotFound,
    "conflict": Conflict,
    "forbidden": Forbidden,
    "invalid": Invalid,
    "pending": Pending,
    "unavailable": Unavailable,
}

# These replace the library's hints that name a flag, or a command for which there is a call.
_HINTS: dict[str, str | None] = {
    "bad_event": None,
    "bad_keystore": "pass keystore= the path of a keystore that Foundry's `cast wallet` made",
    "bad_path": None,
    "bad_reply": "check the URL given to peaklog.connect()",
    "bad_rpc_url": "check rpc_url=, ETH_RPC_URL and the chain's settings",
    "bad_signer_url": "check PEAKLOG_SIGNER_URL",
    "chain_unreachable": "check that the RPC is up, or pass another rpc_url=",
    "forbidden": "connect with a token that has that scope",
    "hub_unconfirmed": "check rpc_url= and ETH_RPC_URL",
    "log_exists": "move that folder aside, or give peaklog.open() another",
    "no_chain": "first run the command peaklog deploy, or with no wallet peaklog join URL",
    "no_event": "log.events(run) lists the run's events",
    "no_log": "peaklog.open(path, create=True) makes one, and peaklog.connect(url) reaches a node",
    "no_password": "pass password_file=, or set ETH_PASSWORD to that file's path",
    "no_route": "give peaklog.connect() the node's own URL, or a tenant's URL/logs/NAME",
    "no_rpc": "pass rpc_url=, or put it in the chain's .rpc file in the log's folder",
    "no_run": "log.runs() lists the runs, and log.run() opens one",
    "no_signer": "set PEAKLOG_SIGNER_URL",
    "no_wallet": "pass keystore=, or set PEAKLOG_PRIVATE_KEY",
    "node_unreachable": "check the URL given to peaklog.connect(), and that peaklog serve is running there",
    "not_a_writer": "whoever opens a run names its other writers, as with log.run(writers=[NAME])",
    "not_anchored": "after the next anchor, log.upgrade(receipt) adds it; wait=True waits for that",
    "not_final": "try again later; log.anchor(wait=True) waits until the anchor is final",
    "not_writer": "pass the keystore= of the account that may anchor",
    "other_log": "open or connect to the log that made the receipt",
    "run_closed": "carry it on in a new run, with log.run(continues=ID)",
    "run_open": "export the run again once it has ended",
    "too_large": "keep large values out of public=, since all others are hashed and not stored",
    "unauthorized": "check token= or PEAKLOG_TOKEN; a tenant's token works only at URL/logs/NAME",
    "unknown_key": "pin origin=, which no change of keys affects",
    "untrusted_registry": "pass registry= only if you know how that contract was deployed",
    "wrong_chain": "correct rpc_url=, ETH_RPC_URL or the chain's .rpc file",
    "wrong_password": "check the file that password_file= or ETH_PASSWORD names",
}


# A verifier has no log, so for a verdict these codes mean something else.
_VERDICT_HINTS = {
    **_HINTS,
    "log_incomplete": "pass rpc_url= and, for a member, hub=; or else get a newer log file",
    "no_chain": "pass rpc_url= for the anchor's chain, or set ETH_RPC_URL",
}


def from_native(failure: _native.Failure) -> Error:
    """The exception for a failure of the native module."""
    return from_failure(json.loads(failure.args[0]))


def from_failure(failure: Mapping[str, Any]) -> Error:
    """The exception for a failure in the native module's JSON."""
    hint = failure["remedy"] or _HINTS.get(failure["code"], failure["hint"])
    return _BY_KIND[failure["kind"]](failure["code"], failure["message"], hint)


def from_report(report: Report) -> Error | None:
    """The exception for a verdict, unless it is `proven` or `intact`."""
    if report.verdict in ("proven", "intact"):
        return None
    by_verdict: dict[str | None, type[Error]] = {"invalid": Invalid, "pending": Pending, None: UsageError}
    code = report.code or "malformed"
    message = f"{report.path}: {report.message}" if report.path else report.message
    return by_verdict.get(report.verdict, Unchecked)(code, message, _VERDICT_HINTS.get(code), report)


def raise_gravest(errors: Iterable[Error]) -> None:
    """Raises the error that matters most, if there is any, and says how many others there are."""
    order = (Invalid, UsageError, Unavailable, Pending, Error)
    ranked = sorted(errors, key=lambda error: [isinstance(error, kind) for kind in order].index(True))
    if not ranked:
        return
    gravest = ranked[0]
    others = f", and {len(ranked) - 1} more failed" if len(ranked) > 1 else ""
    raise type(gravest)(gravest.code, gravest.message + others, gravest.hint, gravest.report)

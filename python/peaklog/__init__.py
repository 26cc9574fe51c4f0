"""A tamper-evident log of files and agents' runs, anchored on Ethereum.

    log = peaklog.open(".peaklog", create=True)     # or peaklog.connect(url, token=...)

    @log.tool                                       # The intent is on disk first, or NotRecorded is raised.
    def refund(order: str, cents: int) -> str: ...

    with log.run(principal="support-bot") as run:
        call = run.record("llm_call", model="m-1", input=prompt, output=reply)
        refund("A-17", 1200)

    proof = peaklog.verify(call.receipt(disclose=True, wait=True), input=prompt, origin=ORIGIN)

`peaklog.aio` has the same calls for asyncio, and `peaklog.results` the types of their answers.
"""

from . import _native, aio, results
from ._action import Action, ApprovalRequest, Decision
from ._errors import (
    Conflict,
    Denied,
    Error,
    Forbidden,
    Invalid,
    NotFound,
    NotRecorded,
    Pending,
    Unavailable,
    Unchecked,
    UsageError,
)
from ._log import Log
from ._open import connect, open
from ._receipt import Receipt
from ._run import Recorded, Run
from ._values import encode
from ._verify import Pins, audit, verify, verify_all

__version__ = _native.VERSION

__all__ = [
    "Action",
    "ApprovalRequest",
    "Conflict",
    "Decision",
    "Denied",
    "Error",
    "Forbidden",
    "Invalid",
    "Log",
    "NotFound",
    "NotRecorded",
    "Pending",
    "Pins",
    "Receipt",
    "Recorded",
    "Run",
    "Unavailable",
    "Unchecked",
    "UsageError",
    "aio",
    "audit",
    "connect",
    "encode",
    "open",
    "results",
    "verify",
    "verify_all",
]

# Tracebacks and pickles then name `peaklog.Invalid`, and not a private module.
for _error in (
    Error,
    UsageError,
    NotFound,
    Conflict,
    Forbidden,
    Invalid,
    Pending,
    Unavailable,
    Unchecked,
    NotRecorded,
    Denied,
):
    _error.__module__ = __name__

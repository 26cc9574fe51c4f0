"""Anchoring a log in a folder, or waiting for a node to anchor its own."""

from __future__ import annotations

import math
import os
import time
from collections.abc import Sequence
from typing import Any

from ._errors import Pending, UsageError, from_failure, raise_gravest
from ._link import Link, StrPath
from ._threads import check_still_wanted
from ._verify import rpc_urls
from .results import Anchored

_POLL_SECONDS = 0.25


def anchor_folder(
    link: Link,
    *,
    wait: bool,
    timeout: float | None,
    chain: str | None,
    rpc_url: str | Sequence[str] | None,
    keystore: StrPath | None,
    password_file: StrPath | None,
) -> list[Anchored]:
    """Sends an anchor on each chain. The wallet is found as the command line finds it."""
    private_key = os.environ.get("PEAKLOG_PRIVATE_KEY") or None
    signer_url = None if keystore else os.environ.get("PEAKLOG_SIGNER_URL") or None
    if keystore is None and private_key is None:
        account = os.environ.get("ETH_KEYSTORE_ACCOUNT")
        in_foundry = os.path.expanduser(f"~/.foundry/keystores/{account}") if account else None
        keystore = os.environ.get("ETH_KEYSTORE") or in_foundry
    answers = link.wait(
        "anchor",
        (),
        timeout,
        wait=wait,
        chain=chain,
        rpc_urls=rpc_urls(rpc_url),
        keystore=keystore,
        password_file=password_file or os.environ.get("ETH_PASSWORD") or None,
        private_key=private_key,
        signer_url=signer_url,
    )
    raise_gravest(from_failure(answer["failure"]) for answer in answers if "failure" in answer)
    return [
        Anchored(it["name"], it["anchor"]["size"], it["anchor"]["final"]) for it in answers if it["anchor"]
    ]


def wait_for_node(link: Link, *, wait: bool, timeout: float | None, chain: str | None) -> list[Anchored]:
    """Returns once the node's anchors cover all the entries that it has now."""
    deadline = math.inf if timeout is None else time.monotonic() + timeout
    status = link.ask("status")
    size = status["size"]
    while True:
        places = [place for place in _places(status) if chain in (None, place["name"])]
        if not places:
            raise UsageError("no_chain", "the node's log is on no such chain or hub")
        # A log with nothing but its genesis is never anchored.
        if size == 1:
            return []
        reached = "final_size" if wait else "anchored_size"
        if all(place[reached] >= size for place in places):
            return [Anchored(place["name"], place[reached], place["final_size"] >= size) for place in places]
        if time.monotonic() >= deadline:
            raise Pending(
                "not_anchored", "the node did not anchor before the timeout", "log.status() shows its alarms"
            )
        time.sleep(_POLL_SECONDS)
        check_still_wanted()
        status = link.ask("status")


def _places(status: dict[str, Any]) -> list[dict[str, Any]]:
    """The chains and the hubs. A hub has done its part short of finality once it has the head."""
    return [*status["chains"], *({**hub, "anchored_size": hub["sent_size"]} for hub in status["hubs"])]

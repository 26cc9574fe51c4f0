"""What a log says of itself, its runs and its files."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any, Literal

RunState = Literal["open", "sealed", "abandoned"]


@dataclass(frozen=True)
class FileResult:
    """A file that was stamped or upgraded. `evidence` is its receipt or run file."""

    path: Path
    evidence: Path
    index: int
    anchored: bool


@dataclass(frozen=True)
class Anchored:
    """How far one chain or hub covers the log."""

    name: str
    size: int
    final: bool


@dataclass(frozen=True)
class Alarm:
    """A problem that the log's keeper should look at."""

    code: str
    message: str


@dataclass(frozen=True)
class ChainStatus:
    """One chain, as the log last saw it."""

    name: str
    chain_id: int
    registry: str
    log_id: str
    anchored_size: int
    final_size: int
    alarms: tuple[Alarm, ...]


@dataclass(frozen=True)
class HubAnchors:
    """What a member has under one of its hub's log ids. `log_id` is the member's, which is the one to pin."""

    chain_id: int
    log_id: str
    final_size: int


@dataclass(frozen=True)
class HubStatus:
    """One hub, as the log last saw it."""

    name: str
    origin: str
    sent_size: int
    final_size: int
    logs: tuple[HubAnchors, ...]
    alarms: tuple[Alarm, ...]


@dataclass(frozen=True)
class Status:
    """A log, with its chains and hubs."""

    origin: str
    size: int
    root: str
    healthy: bool
    alarms: tuple[Alarm, ...]
    chains: tuple[ChainStatus, ...]
    hubs: tuple[HubStatus, ...]


@dataclass(frozen=True)
class RunSummary:
    """Where a run stands. Its times are the recorder's claims."""

    run: str
    state: RunState
    reason: str | None
    count: int
    opened: datetime
    updated: datetime
    principal: str | None
    on_behalf_of: str | None
    parent_run: str | None
    continues: str | None


@dataclass(frozen=True)
class RunDetail(RunSummary):
    """A run with its loose ends. The action of an intent without an outcome may or may not have happened."""

    opened_by: str
    writers: tuple[str, ...]
    ended_by: str | None
    claimed_links: tuple[str, ...]
    intents_without_outcome: tuple[int, ...]
    denied_intents: tuple[int, ...]


@dataclass(frozen=True)
class Event:
    """An event as it is stored. Its `body` has commitments in place of content."""

    run: str
    seq: int
    kind: str
    source: str
    recorded: datetime
    body: dict[str, Any]

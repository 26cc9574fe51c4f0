"""What verifying and auditing conclude."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Literal

Verdict = Literal["proven", "intact", "pending", "unchecked", "invalid"]


@dataclass(frozen=True)
class NotChecked:
    """Something that an answer does not establish."""

    code: str
    text: str


@dataclass(frozen=True)
class Via:
    """The hub's part of an anchor that leads through a hub."""

    hub: str
    log_id: str
    size: int
    root: str
    index: int


@dataclass(frozen=True)
class AnchorReport:
    """How one anchor fared. Its `time` is a fact only if its `verdict` is `proven`."""

    chain_id: int
    registry: str
    log_id: str
    size: int
    root: str
    time: datetime
    no_later_than: datetime | None
    via: Via | None
    verdict: Verdict
    code: str | None
    message: str


@dataclass(frozen=True)
class Report:
    """A verifier's conclusion. `time` is when the record existed, and `not_checked` what that leaves open."""

    verdict: Verdict | None
    code: str | None
    message: str
    time: datetime | None
    no_later_than: datetime | None
    chain_id: int | None
    origin: str | None
    index: int | None
    bound: bool | None
    first_bad_event: int | None
    matched_content: tuple[str, ...]
    not_checked: tuple[NotChecked, ...]
    anchors: tuple[AnchorReport, ...]
    path: Path | None

    def __str__(self) -> str:
        """The answer in a line, and then each thing that it leaves open."""
        answer = f"{self.verdict or self.code}: {self.message}"
        return "\n".join([answer, *(f"not checked: {gap.text}" for gap in self.not_checked)])


@dataclass(frozen=True)
class Generation:
    """One registration of an audited log."""

    chain_id: int
    creator: str
    generation: int
    log_id: str
    state: str
    size: int | None
    hub: str | None
    member_generation: int | None


@dataclass(frozen=True)
class Period:
    """The time from `since` up to, but not including, `until`. Without `since` it starts with the log."""

    since: datetime | None
    until: datetime


@dataclass(frozen=True)
class AuditReport(Report):
    """A report on a whole log. Only that on a pack has a `period`, and the pack's `claimed_period`."""

    size: int | None
    root: str | None
    key_changes: int
    members: int
    runs: int
    open_runs: tuple[str, ...]
    abandoned_runs: tuple[str, ...]
    missing_runs: tuple[str, ...]
    misdated_runs: tuple[str, ...]
    generations: tuple[Generation, ...]
    period: Period | None
    claimed_period: Period | None

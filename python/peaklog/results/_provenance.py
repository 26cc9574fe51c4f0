"""The answers of `explain` and `influenced`."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import datetime

from ._logs import Event, RunState
from ._verdicts import NotChecked


@dataclass(frozen=True)
class Read:
    """Something that a run read or wrote."""

    path: str
    commit: str | None
    ranges: tuple[tuple[int, ...], ...]
    digest: str | None
    source: str | None


@dataclass(frozen=True)
class Manifest:
    """Reads, and which ways of reading they are complete for."""

    coverage: tuple[str, ...]
    reads: tuple[Read, ...]


@dataclass(frozen=True)
class Lease:
    """A commit's lease, and the event that revoked it, if any."""

    id: str
    revoked: Event | None
    revoked_before_commit: bool


@dataclass(frozen=True)
class Approver:
    """Who stands behind an approval. The `kind` is `own_token`, `self_reported` or `other_sender`."""

    source: str
    kind: str


@dataclass(frozen=True)
class RelatedRun:
    """A run from which something can have reached a commit of another."""

    run: str
    relation: str
    of_run: str
    claimed_by: str | None
    lends_approvals: bool
    reads: tuple[int, ...]


@dataclass(frozen=True)
class StoredAnchor:
    """An anchor as the log stored it. Only a verified receipt proves it."""

    chain_id: int
    size: int
    root: str
    time: datetime


@dataclass(frozen=True)
class CommitRecord:
    """One `commit` event, and what its run and the related runs held by then."""

    commit: str
    run: str
    seq: int
    recorded: datetime
    source: str
    claimed_by: str | None
    ended: RunState | None
    ended_by: str | None
    principal: str | None
    on_behalf_of: str | None
    purpose: str | None
    lease: Lease | None
    decisions: tuple[Event, ...]
    approvals: tuple[Event, ...]
    approvers: tuple[Approver, ...]
    taint: tuple[Event, ...]
    manifest: Manifest
    related: tuple[RelatedRun, ...]
    writes: tuple[Read, ...]
    parent_run: str | None
    continues: str | None
    time: datetime | None
    anchors: tuple[StoredAnchor, ...]
    not_checked: tuple[NotChecked, ...]


@dataclass(frozen=True)
class Rewrite:
    """A `rewrite` event. With `is_claim`, it rests on the word of its `source` alone."""

    old: tuple[str, ...]
    new: str
    run: str
    seq: int
    source: str
    is_claim: bool


@dataclass(frozen=True)
class Claim:
    """A trailer in a commit's message, and whether the log says the same."""

    trailer: str
    value: str
    backed: bool


@dataclass(frozen=True)
class Explanation:
    """The records behind a commit. `differs` lists the files that it leaves as no recorded commit did."""

    commit: str
    rewrites: tuple[Rewrite, ...]
    by_patch_id: bool
    records: tuple[CommitRecord, ...]
    claims: tuple[Claim, ...]
    differs: tuple[str, ...]


@dataclass(frozen=True)
class InfluencedRun:
    """A run that an influence reached."""

    run: str
    through: str
    from_run: str | None
    read: Read | None
    from_seq: int
    depth: int
    source: str
    ended_by: str | None
    claimed_by: str | None
    earlier_from_run: str | None


@dataclass(frozen=True)
class Link:
    """A later name of a commit, and on whose word."""

    commit: str
    source: str
    claimed_by: str | None


@dataclass(frozen=True)
class InfluencedCommit:
    """A commit that followed a read."""

    commit: str
    rewritten_as: tuple[str, ...]
    rewrites: tuple[Link, ...]
    source: str
    run: str
    seq: int
    recorded: datetime
    depth: int


@dataclass(frozen=True)
class InfluencedWrite:
    """An influenced run's last write of a file that no listed commit holds."""

    path: str
    digest: str | None
    run: str
    seq: int
    source: str


@dataclass(frozen=True)
class Beyond:
    """The runs and commits that `transitive=True` would add."""

    runs: tuple[str, ...]
    commits: tuple[str, ...]


@dataclass(frozen=True)
class Influence:
    """The runs that read something, and what they committed afterwards."""

    runs: tuple[InfluencedRun, ...]
    commits: tuple[InfluencedCommit, ...]
    writes: tuple[InfluencedWrite, ...]
    beyond: Beyond
    not_checked: tuple[NotChecked, ...]

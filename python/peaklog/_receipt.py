"""A receipt in memory."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from ._link import Link, StrPath, work_alone


@dataclass(frozen=True)
class Receipt:
    """The way from one record to its anchors. All in it is a claim until `peaklog.verify` accepts it.

    Attributes:
        text: The receipt as it is in its file, `NAME.peak.json`.
        origin: The log that it names.
        index: The position of its entry in that log.
        anchored: Whether it has an anchor yet.
    """

    text: str = field(repr=False)
    origin: str
    index: int
    anchored: bool

    @staticmethod
    def parse(text: str | bytes) -> Receipt:
        """Reads a receipt from its text, or from the bytes of its file."""
        content = text.encode("utf-8", "surrogatepass") if isinstance(text, str) else text
        return receipt_of(work_alone("parse_receipt", [content]))

    @staticmethod
    def load(path: StrPath) -> Receipt:
        """Reads a receipt from its file. Of a run file, this gives only the receipt of its capsule."""
        return receipt_of(work_alone("read_receipt", path=plain_path(path)))

    def save(self, path: StrPath, *, replace: bool = False) -> None:
        """Writes the file durably. A replaced receipt that proves more is kept under another name."""
        work_alone("save", [self.text.encode()], path=plain_path(path), replace=replace)


def receipt_of(answer: Mapping[str, Any]) -> Receipt:
    return Receipt(**answer)


def plain_path(path: StrPath) -> StrPath:
    """`path`, spelled so that the library does not take it for stdin."""
    return "./-" if str(path) == "-" else path


def upgraded(link: Link, receipt: Receipt, *, wait: bool, timeout: float | None) -> Receipt:
    """`receipt` with the anchors that the log has for it."""
    return receipt_of(link.wait("upgrade_receipt", [receipt.text.encode()], timeout, wait=wait))


def fetched(link: Link, answer: Mapping[str, Any], *, wait: bool, timeout: float | None) -> Receipt:
    """The receipt that the log has just given. With `wait`, it has an anchor."""
    receipt = receipt_of(answer)
    return upgraded(link, receipt, wait=True, timeout=timeout) if wait and not receipt.anchored else receipt

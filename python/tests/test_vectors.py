"""The frozen vectors get the same verdicts as from every other verifier."""

from __future__ import annotations

import json
from typing import Any

import pytest

import peaklog
from support import ROOT

VECTORS = ROOT / "tests/vectors"
SETS = {name: json.loads((VECTORS / f"{name}.json").read_bytes()) for name in ("peaklog-v1", "peaklog-hub")}
RAISED = {"invalid": peaklog.Invalid, "pending": peaklog.Pending, "unchecked": peaklog.Unchecked}


@pytest.mark.parametrize(
    ("folder", "name"), [(folder, name) for folder in SETS for name in SETS[folder]["files"]]
)
def test_the_verdict_is_the_frozen_one(folder: str, name: str) -> None:
    expected = SETS[folder]["files"][name]
    pins: peaklog.Pins = {"origin": expected.get("origin") or SETS[folder]["origin"], "check_time": False}
    path = VECTORS / folder / name
    check: Any = peaklog.audit if name.endswith(".peaklog.jsonl") else peaklog.verify
    in_memory = [peaklog.Receipt.load(path)] if name.endswith(".peak.json") else []
    for evidence in [path, *in_memory]:
        if expected["verdict"] == "intact":
            assert check(evidence, **pins).verdict == "intact"
            continue
        with pytest.raises(RAISED[expected["verdict"]]) as raised:
            check(evidence, **pins)
        assert raised.value.code == expected["code"]


def test_the_disclosed_content_opens_its_commitments() -> None:
    vectors = SETS["peaklog-v1"]
    shown = dict(vectors["disclosed"])
    path = VECTORS / "peaklog-v1" / shown.pop("file")
    report = peaklog.verify(path, origin=vectors["origin"], check_time=False, **shown)
    assert report.matched_content == ("input", "output")

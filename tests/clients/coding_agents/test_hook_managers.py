"""husky, lefthook and pre-commit, installed before Peaklog's git hooks and after them."""

import json
import sys
from pathlib import Path

import pytest

from coding_agents.agents import PACKAGES
from harness.workspace import Workspace

HOOKS = ["commit-msg", "post-commit", "post-rewrite"]


def husky(work: Workspace) -> list[str | Path]:
    (work.folder / ".husky").mkdir()
    for hook in HOOKS:
        (work.folder / ".husky" / hook).write_text(f"echo {hook} >>ran\n")
    return ["node", PACKAGES / "husky/bin.js"]


def lefthook(work: Workspace) -> list[str | Path]:
    settings = {hook: {"commands": {"note": {"run": f"echo {hook} >>ran"}}} for hook in HOOKS}
    (work.folder / "lefthook.yml").write_text(json.dumps(settings))
    return [next(PACKAGES.glob("lefthook-*/bin/lefthook")), "install"]


def pre_commit(work: Workspace) -> list[str | Path]:
    common = {"language": "system", "always_run": True, "pass_filenames": False}
    hooks = [
        {"id": hook, "name": hook, "stages": [hook], "entry": f"sh -c 'echo {hook} >>ran'", **common}
        for hook in HOOKS
    ]
    settings = {"default_install_hook_types": HOOKS, "repos": [{"repo": "local", "hooks": hooks}]}
    (work.folder / ".pre-commit-config.yaml").write_text(json.dumps(settings))
    return [sys.executable, "-m", "pre_commit", "install"]


MANAGERS = {"husky": husky, "lefthook": lefthook, "pre-commit": pre_commit}


def call_hook(work: Workspace, event: str) -> None:
    call = {"session_id": "chat", "hook_event_name": event, "tool_name": "Bash", "tool_use_id": "1"}
    work.run("sh", "-c", 'echo "$0" | peaklog hook', json.dumps(call))


@pytest.mark.parametrize("is_first", [True, False], ids=["before", "after"])
@pytest.mark.parametrize("manager", MANAGERS)
def test_both_keep_working(project: Workspace, manager: str, is_first: bool) -> None:
    install = MANAGERS[manager](project)
    if is_first:
        project.run(*install)
    project.peaklog("git", "install")
    project.run(*install)

    call_hook(project, "PreToolUse")
    script = "echo a >a; git add a; git commit -qm First"
    project.run("sh", "-ec", script, env={"CLAUDE_CODE_SESSION_ID": "chat"})
    call_hook(project, "PostToolUse")
    # Installing packages runs the manager's installer again, and then a person amends the commit.
    if is_first or manager != "husky":
        project.run(*install)
    project.run("git", "commit", "-q", "--amend", "-m", "Second", "-m", "Run: chat")

    assert (project.folder / "ran").read_text().split() == HOOKS[:2] + HOOKS
    assert "Run: chat" in project.run("git", "log", "-1", "--format=%B", "HEAD@{1}").stdout
    assert len(project.events("commit")) == len(project.events("rewrite")) == 1
    explained = project.json("explain", "HEAD")
    assert [record["run"] for record in explained["records"]] == ["chat"]
    assert not explained["by_patch_id"]
    findings = project.json("doctor", exit_code=None)["findings"]
    assert {finding["state"] for finding in findings if finding["subject"] == "git"} == {"ok"}

    project.peaklog("git", "uninstall")
    hooks = [*project.folder.glob(".git/hooks/*"), *project.folder.glob(".husky/**/*")]
    assert not [hook for hook in hooks if hook.is_file() and "peaklog git install" in hook.read_text()]

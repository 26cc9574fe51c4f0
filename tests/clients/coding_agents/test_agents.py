"""Claude Code, Codex and Gemini CLI, each recording through a node with a `write` token."""

import os

import pytest

from coding_agents.agents import Agent, ClaudeCode, Codex, GeminiCli
from harness.model import Model
from harness.workspace import Node, Workspace

PAGE = "https://wiki.example/limits"


@pytest.fixture(params=[ClaudeCode, Codex, GeminiCli], ids=lambda agent: agent.name)
def agent(request: pytest.FixtureRequest, project: Workspace, model: Model) -> Agent:
    project.env["PEAKLOG_TOKEN"] = project.token("laptop", "write")
    made: Agent = request.param(project, model)
    return made


def problems(agent: Agent) -> list[str]:
    findings = agent.work.json("doctor", agent.name, exit_code=None)["findings"]
    return [finding["check"] for finding in findings if finding["state"] in ("problem", "warning")]


def test_a_conversation_is_recorded_once(agent: Agent, project: Workspace, node: Node) -> None:
    agent.configure({"PEAKLOG_NODE": node.url, "PEAKLOG_TOKEN": project.env["PEAKLOG_TOKEN"]})
    project.peaklog("hook", "install", agent.name, "--node", node.url)
    project.peaklog("hook", "install", agent.name, "--node", node.url, "--user")
    project.peaklog("git", "install", "--node", node.url)
    assert problems(agent) == ([] if isinstance(agent, ClaudeCode) else ["trust"])
    agent.trust()
    assert problems(agent) == []

    agent.converse(
        agent.read("issue.md"),
        agent.lookup({"url": f"{PAGE}?key=CANARY_KEY", "note": "CANARY_NOTE"}),
        agent.write("app.conf", "CANARY_LIMIT=20"),
        agent.shell(
            "git add app.conf && git commit -qm CANARY_FIRST && git commit -q --amend -m CANARY_SECOND"
        ),
        agent.shell("echo CANARY_FAILURE; exit 7"),
    )

    # The proxy keeps the server's list of tools in a run of its own.
    (opening,) = [event for event in project.events("run_open") if not event["run"].startswith("mcp-")]
    run = opening["run"]
    assert opening["body"]["principal"] == agent.name
    assert {event["run"] for event in project.events("intent")} == {run}
    shown = project.json("run", "show", run)
    assert shown["state"] == "sealed"
    assert shown["intents_without_outcome"] == []
    assert len(project.events("prompt")) == 1
    # Codex reports a patch twice: as a shell command, and as the patch tool that carries it out.
    calls = 6 if isinstance(agent, Codex) else 5
    outcomes = [event["body"] for event in project.events("outcome")]
    assert len(project.events("intent")) == len(outcomes) == calls
    assert outcomes[-1].get("status") == agent.failed_status
    assert [write["path"] for outcome in outcomes for write in outcome.get("writes", [])] == ["app.conf"]
    assert agent.mcp_calls.read_text() == "lookup\n"
    assert sum(event["body"]["tool"].endswith("lookup") for event in project.events("intent")) == 1

    commits = project.run("git", "rev-parse", "HEAD@{1}", "HEAD").stdout.split()
    assert [event["body"]["subject"]["commit"] for event in project.events("commit")] == commits
    assert [event["body"]["old"] for event in project.events("rewrite")] == [commits[:1]]
    record = project.json("explain", "HEAD")["records"][0]
    assert (record["run"], record["source"]) == (run, "laptop")
    reads = {read["path"] for read in record["manifest"]["reads"]}
    assert reads == {"issue.md", PAGE, "mcp://wiki/tools/lookup"}
    assert any("no hook is called" in line for line in record["manifest"]["coverage"])
    for source in ("issue.md", PAGE):
        assert [commit["commit"] for commit in project.json("influenced", source)["commits"]] == commits
    assert problems(agent) == []


def test_no_tool_runs_in_a_subfolder_while_the_node_is_down(
    agent: Agent, project: Workspace, node: Node
) -> None:
    agent.configure()
    project.peaklog("hook", "install", agent.name, "--node", node.url, "--user")
    agent.trust()
    node.stop()
    agent.converse(agent.shell("touch ran"), folder="sub")
    assert not (project.folder / "sub/ran").exists()
    assert "cannot reach the node" in agent.tool_results()


def test_no_tool_runs_if_its_hook_is_killed(agent: Agent, project: Workspace) -> None:
    agent.configure()
    project.peaklog("hook", "install", agent.name)
    agent.trust()
    # A shell says nothing of a program that SIGPIPE has ended, so stderr stays empty.
    killed = project.home / "peaklog"
    killed.write_text("#!/bin/sh\ncat >/dev/null; kill -PIPE $$; exit 141\n")
    killed.chmod(0o755)
    project.env["PATH"] = f"{project.home}{os.pathsep}{project.env['PATH']}"
    (project.home / ".profile").write_text(f"export PATH='{project.env['PATH']}'\n")
    agent.converse(agent.shell("touch ran"))
    assert not (project.folder / "ran").exists()
    assert "peaklog has not recorded this step" in agent.tool_results()

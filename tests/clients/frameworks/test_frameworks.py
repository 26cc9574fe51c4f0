"""Real Python frameworks, with their stock instrumentation, against a node and a scripted model."""

import sys
from dataclasses import dataclass
from pathlib import Path

import pytest

from frameworks.apps import story
from harness.model import Model
from harness.script import Answer, Json, ToolCall
from harness.workspace import Node, Workspace

APPS = Path(__file__).parent / "apps"
# This launcher sets up the SDK with its defaults, which are gRPC for traces, logs and metrics alike.
INSTRUMENT = Path(sys.executable).parent / "opentelemetry-instrument"


@dataclass
class Traced:
    """Runs an application that sends its telemetry to the node, and asks the log about it."""

    work: Workspace
    node: Node
    model: Model

    def run(self, app: str, *arguments: str, instrument: bool = False, **variables: str) -> None:
        env = {
            "OPENAI_API_KEY": "unused",
            "OPENAI_BASE_URL": f"{self.model.url}/v1",
            "OTEL_EXPORTER_OTLP_ENDPOINT": self.node.url,
            "OTEL_EXPORTER_OTLP_HEADERS": f"authorization=Bearer%20{self.work.token('agent', 'write')}",
            **variables,
        }
        launcher = [INSTRUMENT] if instrument else []
        self.work.run(*launcher, sys.executable, APPS / app, *arguments, env=env)

    def bodies(self, kind: str) -> list[Json]:
        return [event["body"] for event in self.work.events(kind)]

    def proven_field(self, text: str) -> str:
        """Proves a text from the first run that commits to it, and returns the field that verifies."""
        (self.work.folder / "text").write_text(text, encoding="utf-8")
        for opening in self.work.events("run_open"):
            prove = ["prove", "--run", opening["run"], "--content", "text", "-o", "proof.json", "--force"]
            if "content" in self.work.json(*prove, exit_code=None):
                break
        else:
            raise AssertionError(f"no run commits to {text!r}")
        origin = self.work.json("status")["origin"]
        report = self.work.json("verify", "proof.json", "--content", "text", "--no-time", "--origin", origin)
        [field] = report["matched_content"]
        return str(field)

    def assert_messages_are_proven(self) -> None:
        assert self.proven_field(story.SYSTEM) == "private.system"
        assert self.proven_field(story.PROMPT) == "private.user"
        assert self.proven_field(story.ANSWER) == "private.answer"

    def assert_end_user_is_found_and_forgotten(self) -> None:
        runs = [run["run"] for run in self.work.json("run", "list", "--on-behalf-of", story.END_USER)["runs"]]
        assert runs == [opening["run"] for opening in self.work.events("run_open")]
        assert self.work.json("forget", "--on-behalf-of", story.END_USER)["runs"] == runs


@pytest.fixture
def traced(work: Workspace, node: Node, model: Model) -> Traced:
    model.follow(
        ToolCall("search_kb", {"query": "CANARY_QUERY refund policy"}),
        ToolCall("refund", {"order": "CANARY_ARG 1138"}),
        Answer(story.ANSWER),
    )
    return Traced(work, node, model)


def test_langgraph_with_a_retriever_and_a_rejected_refund(traced: Traced) -> None:
    traced.run("langgraph_app.py", "reject")

    traced.assert_messages_are_proven()
    [retrieval] = traced.work.events("retrieval")
    influenced = traced.work.json("influenced", story.POLICY_PATH)
    assert [run["run"] for run in influenced["runs"]] == [retrieval["run"]]
    assert [body["decision"] for body in traced.bodies("human_approval")] == [{"effect": "deny"}]
    assert [body["tool"] for body in traced.bodies("tool_call")] == ["search_kb"]
    assert len(traced.bodies("llm_call")) == 3
    assert traced.bodies("subagent_spawn") == []
    traced.assert_end_user_is_found_and_forgotten()


def test_openai_agents_with_a_refund_that_fails(traced: Traced) -> None:
    traced.run("openai_agents_app.py", "refund-fails")

    traced.assert_messages_are_proven()
    calls = [(body["tool"], body["status"]) for body in traced.bodies("tool_call")]
    assert calls == [("search_kb", "ok"), ("refund", "error")]
    assert [body["decision"] for body in traced.bodies("guardrail_decision")] == [{"rule": "pii"}]
    assert traced.bodies("subagent_spawn") == []
    assert traced.bodies("human_approval") == []
    traced.assert_end_user_is_found_and_forgotten()


def test_openai_agents_with_a_guardrail_that_trips(traced: Traced) -> None:
    traced.run("openai_agents_app.py", "guardrail-trips")

    decisions = [body["decision"] for body in traced.bodies("guardrail_decision")]
    assert decisions == [{"rule": "pii"}, {"rule": "pii", "effect": "deny"}]
    assert traced.model.requests == []


def test_openai_agents_with_a_rejected_refund(traced: Traced) -> None:
    traced.run("openai_agents_app.py", "refund-denied")

    assert [body["decision"] for body in traced.bodies("human_approval")] == [{"effect": "deny"}]
    # The refund's span ends well when the run pauses for approval, although the tool did not run.
    refunds = [body for body in traced.bodies("tool_call") if body["tool"] == "refund"]
    assert [body.get("status") for body in refunds] == [None]


def test_pydantic_ai_over_grpc_with_a_sub_agent_and_an_approved_refund(traced: Traced) -> None:
    traced.run("pydantic_ai_app.py", "approve", instrument=True, OTEL_EXPORTER_OTLP_COMPRESSION="gzip")

    traced.assert_messages_are_proven()
    [approval] = traced.bodies("human_approval")
    assert (approval["tool"], approval["decision"]) == ("refund", {"effect": "allow"})
    assert [body["agent"] for body in traced.bodies("subagent_spawn")] == ["librarian"]
    # The framework and OpenAI's client are both traced, so each of these calls has two spans.
    calls = [body for body in traced.bodies("llm_call") if body["model"] == story.MODEL]
    assert len(calls) == len(traced.model.requests) == 3


def test_openai_client_with_messages_as_log_records_over_grpc(traced: Traced) -> None:
    traced.model.follow(Answer(story.ANSWER))
    traced.run("openai_app.py", instrument=True, OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT="true")

    traced.assert_messages_are_proven()
    [call] = traced.bodies("llm_call")
    assert {body["parent_span"] for body in traced.bodies("llm_messages")} == {call["id"]}
    assert "OTEL_METRICS_EXPORTER=none" in traced.node.output()

"""A Pydantic AI agent that hands its search to a second agent. Its argument is a person's decision."""

import sys

import story
from pydantic_ai import Agent, DeferredToolRequests, DeferredToolResults
from pydantic_ai.models.test import TestModel

Agent.instrument_all()

librarian = Agent(TestModel(custom_output_text=story.POLICY), name="librarian")
agent = Agent(
    f"openai-chat:{story.MODEL}",
    name="support",
    instructions=story.SYSTEM,
    output_type=[str, DeferredToolRequests],
)


@agent.tool_plain
async def search_kb(query: str) -> str:
    return str((await librarian.run(query)).output)


@agent.tool_plain(requires_approval=True)
def refund(order: str) -> str:
    return f"CANARY_RESULT refunded {order}"


paused = agent.run_sync(story.PROMPT)
decisions = {call.tool_call_id: sys.argv[1] == "approve" for call in paused.output.approvals}
agent.run_sync(
    message_history=paused.all_messages(), deferred_tool_results=DeferredToolResults(approvals=decisions)
)

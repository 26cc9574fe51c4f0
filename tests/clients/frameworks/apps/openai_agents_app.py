"""An agent of the OpenAI Agents SDK, traced by OpenInference. Its argument says what goes wrong."""

import contextlib
import sys

import story
from agents import (
    Agent,
    GuardrailFunctionOutput,
    InputGuardrailTripwireTriggered,
    Runner,
    function_tool,
    input_guardrail,
    set_trace_processors,
    trace,
)
from openinference.instrumentation import using_user
from openinference.instrumentation.openai_agents import OpenAIAgentsInstrumentor
from tracing import send_spans_over_http

trouble = sys.argv[1]

# Without this, the SDK also uploads its traces to its makers.
set_trace_processors([])
send_spans_over_http()
OpenAIAgentsInstrumentor().instrument()


@input_guardrail(name="pii", run_in_parallel=False)
def pii(_context: object, _agent: object, _input: object) -> GuardrailFunctionOutput:
    return GuardrailFunctionOutput(output_info=None, tripwire_triggered=trouble == "guardrail-trips")


@function_tool
def search_kb(query: str) -> str:
    return str(story.POLICY)


@function_tool(needs_approval=trouble == "refund-denied")
def refund(order: str) -> str:
    raise RuntimeError(f"CANARY_ERROR the bank refused {order}")


agent = Agent(
    name="support",
    model=story.MODEL,
    instructions=story.SYSTEM,
    tools=[search_kb, refund],
    input_guardrails=[pii],
)
# The instrumentation sees a resumed run only inside a trace that is still open.
with using_user(story.END_USER), trace("support"), contextlib.suppress(InputGuardrailTripwireTriggered):
    result = Runner.run_sync(agent, story.PROMPT)
    if result.interruptions:
        state = result.to_state()
        state.reject(result.interruptions[0])
        Runner.run_sync(agent, state)

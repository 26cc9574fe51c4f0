"""Anthropic's Messages, as far as Claude Code needs them."""

import json

from harness.openai_protocol import INPUT_TOKENS, OUTPUT_TOKENS, new_id
from harness.script import Answer, Json, Reply, Script, Stream


def messages(request: Json, script: Script) -> Reply:
    contents = [message["content"] for message in request["messages"]]
    blocks = [block for content in contents if isinstance(content, list) for block in content]
    step = script.after(sum(block["type"] == "tool_result" for block in blocks))
    # A request without tools is the client's own errand, such as a title or the summary of a page.
    if not request.get("tools"):
        step = Answer("Done.")
    if isinstance(step, Answer):
        block: Json = {"type": "text", "text": ""}
        delta: Json = {"type": "text_delta", "text": step.text}
        stop_reason = "end_turn"
    else:
        block = {"type": "tool_use", "id": new_id("toolu_"), "name": step.name, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(step.arguments)}
        stop_reason = "tool_use"
    usage = {"input_tokens": INPUT_TOKENS, "output_tokens": OUTPUT_TOKENS}
    message = {
        "id": new_id("msg_"),
        "type": "message",
        "role": "assistant",
        "model": request["model"],
        "content": [],
        "usage": usage,
    }
    events: list[Json] = [
        {"type": "message_start", "message": message},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": stop_reason}, "usage": usage},
        {"type": "message_stop"},
    ]
    return Stream([(event["type"], event) for event in events])

"""OpenAI's Chat Completions, Responses and Embeddings, as far as the clients under test need them."""

import json
import uuid

from harness.script import Answer, Json, Reply, Script, Step, Stream

INPUT_TOKENS = 11
OUTPUT_TOKENS = 7


def new_id(prefix: str) -> str:
    return f"{prefix}{uuid.uuid4().hex[:16]}"


def chat_completions(request: Json, script: Script) -> Reply:
    step = script.after(sum(message["role"] == "tool" for message in request["messages"]))
    message: Json = {"role": "assistant", "content": None}
    if isinstance(step, Answer):
        message["content"] = step.text
        finish_reason = "stop"
    else:
        function = {"name": step.name, "arguments": json.dumps(step.arguments)}
        message["tool_calls"] = [
            {"index": 0, "id": new_id("call_"), "type": "function", "function": function}
        ]
        finish_reason = "tool_calls"
    usage = {
        "prompt_tokens": INPUT_TOKENS,
        "completion_tokens": OUTPUT_TOKENS,
        "total_tokens": INPUT_TOKENS + OUTPUT_TOKENS,
    }
    reply = {"id": new_id("chatcmpl-"), "created": 1, "model": request["model"], "usage": usage}
    choice = {"index": 0, "finish_reason": finish_reason}
    if not request.get("stream"):
        return {**reply, "object": "chat.completion", "choices": [{**choice, "message": message}]}
    chunk = {**reply, "object": "chat.completion.chunk", "choices": [{**choice, "delta": message}]}
    return Stream([(None, chunk), (None, "[DONE]")])


def output_item(step: Step) -> Json:
    if isinstance(step, Answer):
        content = [{"type": "output_text", "text": step.text, "annotations": []}]
        item: Json = {"type": "message", "id": new_id("msg_"), "role": "assistant", "content": content}
    else:
        item = {
            "type": "function_call",
            "id": new_id("fc_"),
            "call_id": new_id("call_"),
            "name": step.name,
            "arguments": json.dumps(step.arguments),
        }
        if step.namespace:
            item["namespace"] = step.namespace
    return {**item, "status": "completed"}


def responses(request: Json, script: Script) -> Reply:
    items = request["input"] if isinstance(request["input"], list) else []
    item = output_item(script.after(sum(item.get("type", "").endswith("_call_output") for item in items)))
    response = {
        "id": new_id("resp_"),
        "object": "response",
        "created_at": 1,
        "status": "completed",
        "model": request["model"],
        "instructions": request.get("instructions"),
        "output": [item],
        "parallel_tool_calls": True,
        "tool_choice": "auto",
        "tools": [],
        "usage": {
            "input_tokens": INPUT_TOKENS,
            "input_tokens_details": {"cached_tokens": 0},
            "output_tokens": OUTPUT_TOKENS,
            "output_tokens_details": {"reasoning_tokens": 0},
            "total_tokens": INPUT_TOKENS + OUTPUT_TOKENS,
        },
    }
    if not request.get("stream"):
        return response
    events: list[Json] = [
        {"type": "response.created", "response": {**response, "status": "in_progress", "output": []}},
        {"type": "response.output_item.added", "output_index": 0, "item": item},
        {"type": "response.output_item.done", "output_index": 0, "item": item},
        {"type": "response.completed", "response": response},
    ]
    return Stream([(event["type"], {**event, "sequence_number": n}) for n, event in enumerate(events)])


def embeddings(request: Json, _script: Script) -> Reply:
    count = len(request["input"]) if isinstance(request["input"], list) else 1
    data = [{"object": "embedding", "index": index, "embedding": [0.6, 0.8]} for index in range(count)]
    usage = {"prompt_tokens": INPUT_TOKENS, "total_tokens": INPUT_TOKENS}
    return {"object": "list", "model": request["model"], "data": data, "usage": usage}

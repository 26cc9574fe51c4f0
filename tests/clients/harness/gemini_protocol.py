"""Google's streamed generateContent, as far as Gemini CLI needs it."""

from harness.openai_protocol import INPUT_TOKENS, OUTPUT_TOKENS
from harness.script import Answer, Json, Reply, Script, Stream


def stream_generate_content(request: Json, script: Script) -> Reply:
    parts = [part for content in request["contents"] for part in content["parts"]]
    step = script.after(sum("functionResponse" in part for part in parts))
    if isinstance(step, Answer):
        part: Json = {"text": step.text}
    else:
        part = {"functionCall": {"name": step.name, "args": step.arguments}}
    candidate = {"index": 0, "content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
    usage = {"promptTokenCount": INPUT_TOKENS, "candidatesTokenCount": OUTPUT_TOKENS}
    return Stream([(None, {"candidates": [candidate], "usageMetadata": usage})])

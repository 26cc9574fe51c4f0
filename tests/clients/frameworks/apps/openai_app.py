"""OpenAI's own client, with no tracing code at all. `opentelemetry-instrument` supplies that."""

import story
from openai import OpenAI

messages = [{"role": "system", "content": story.SYSTEM}, {"role": "user", "content": story.PROMPT}]
OpenAI().chat.completions.create(model=story.MODEL, messages=messages)

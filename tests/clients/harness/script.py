"""What the scripted model says."""

from dataclasses import dataclass
from typing import Any

Json = dict[str, Any]


@dataclass(frozen=True)
class ToolCall:
    """The model asks for a tool."""

    name: str
    arguments: Json
    # In OpenAI's Responses, the group that the tool is in.
    namespace: str | None = None


@dataclass(frozen=True)
class Answer:
    """The model answers in words."""

    text: str


Step = ToolCall | Answer


@dataclass(frozen=True)
class Script:
    """The steps of one conversation. The last one repeats if the client asks for more."""

    steps: list[Step]

    def after(self, tool_results: int) -> Step:
        """The step for a request that holds this many tool results, so a retry gets the same step."""
        return self.steps[min(tool_results, len(self.steps) - 1)]


@dataclass(frozen=True)
class Stream:
    """A reply as server-sent events. Each is its name, if it has one, and its data."""

    events: list[tuple[str | None, Json | str]]


Reply = Json | Stream

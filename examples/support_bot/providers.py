"""One interface over two SDKs."""

import json
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass

from anthropic import Anthropic
from openai import OpenAI

from .tools import Tool


@dataclass(frozen=True)
class Reply:
    text: str
    actions: list[tuple[str, dict]]
    """The tools that the model asked for, with their arguments. The help desk carries them out."""


class Provider(ABC):
    @abstractmethod
    def complete(self, system: str, messages: list[dict], tools: Sequence[Tool] = ()) -> Reply: ...


class OpenAIProvider(Provider):
    def __init__(self, client: OpenAI | None = None, model: str = "gpt-5.4") -> None:
        self.client = client or OpenAI()
        self.model = model

    def complete(self, system: str, messages: list[dict], tools: Sequence[Tool] = ()) -> Reply:
        request = {"model": self.model, "messages": [{"role": "system", "content": system}, *messages]}
        if tools:
            request["tools"] = [
                {
                    "type": "function",
                    "function": {
                        "name": tool.name,
                        "description": tool.description,
                        "parameters": tool.parameters,
                    },
                }
                for tool in tools
            ]
        message = self.client.chat.completions.create(**request).choices[0].message
        calls = [call.function for call in message.tool_calls or ()]
        return Reply(message.content or "", [(call.name, json.loads(call.arguments)) for call in calls])


class AnthropicProvider(Provider):
    def __init__(self, client: Anthropic | None = None, model: str = "claude-sonnet-4-6") -> None:
        self.client = client or Anthropic()
        self.model = model

    def complete(self, system: str, messages: list[dict], tools: Sequence[Tool] = ()) -> Reply:
        request = {
            "model": self.model,
            "max_tokens": 1024,
            "system": [{"type": "text", "text": system, "cache_control": {"type": "ephemeral"}}],
            "messages": messages,
        }
        if tools:
            request["tools"] = [
                {"name": tool.name, "description": tool.description, "input_schema": tool.parameters}
                for tool in tools
            ]
        blocks = self.client.messages.create(**request).content
        return Reply(
            "".join(block.text for block in blocks if block.type == "text"),
            [(block.name, block.input) for block in blocks if block.type == "tool_use"],
        )

"""A request body of any provider, as blocks of text in the order in which they are cached."""

import json
from collections.abc import Iterator
from functools import partial
from typing import Any

import msgspec

from prefixlint.model.usage import Block

_ROLES = {
    "system": "system",
    "developer": "system",
    "user": "user",
    "human": "user",
    "assistant": "assistant",
    "model": "assistant",
    "ai": "assistant",
    "tool": "tool",
    "function": "tool",
}
# Markers move from turn to turn, and providers leave them out when they compare prefixes.
_MARKERS = frozenset({"cache_control", "prompt_cache_breakpoint", "cachePoint"})
_TOOL_RESULTS = frozenset({"toolResult", "functionResponse", "function_response", "tool_use_id"})

_encode = msgspec.json.Encoder().encode
# A named tuple's own constructor is Python code, and this runs for every message of every request.
_new_block = partial(tuple.__new__, Block)


def flatten(tools: Any, schema: Any, system: Any, messages: Any) -> tuple[Block, ...]:
    """Empty for a request with no text, such as one whose messages the logger redacted."""
    blocks: list[Block] = []
    for tool in _items(tools):
        declared = isinstance(tool, dict) and (
            tool.get("functionDeclarations") or tool.get("function_declarations")
        )
        blocks += [Block("tools", text) for each in _items(declared or tool) if (text := _dump(each))]
    if schema and schema != {"type": "text"}:
        blocks.append(Block("schema", _dump(schema)))
    if system:
        blocks += _content(
            "system", system.get("parts", system) if isinstance(system, dict) else _items(system)
        )
    for message in _items(messages):
        if type(message) is not dict:
            blocks += _content("user", message)
            continue
        kind = str(message.get("role") or message.get("type"))
        content = message.get("content") or message.get("parts")
        calls = message.get("tool_calls")
        if type(content) is str:
            blocks.append(_new_block((_ROLES.get(kind, "user"), content)))
        elif content:
            blocks += _content(_ROLES.get(kind, "user"), content)
        elif not calls:
            # An item of the Responses API, or a bare Gemini part.
            other = "tool" if kind.endswith("_output") else "user" if "text" in message else "assistant"
            blocks += _content(_ROLES.get(kind, other), message)
        if calls:
            blocks.append(Block("assistant", _dump(calls)))
    return tuple(blocks)


def _items(value: Any) -> list[Any]:
    """A list, which a table's cell or a span's attribute holds as JSON."""
    if type(value) is str and value.startswith("[{"):
        try:
            value = json.loads(value)
        except ValueError:
            return [value]
    return value if type(value) is list else [value] if value else []


def _content(part: str, content: Any) -> Iterator[Block]:
    for item in content if type(content) is list else [content]:
        if type(item) is dict:
            text = item.get("text", item.get("content") if item.get("type") == "text" else None)
            if type(text) is str:
                yield Block(part, text)
            elif text := _dump(item):
                yield Block("tool" if any(map(item.get, _TOOL_RESULTS)) else part, text)
        elif item:
            yield Block(part, _dump(item))


def _dump(value: Any) -> str:
    if type(value) is str:
        return value
    if type(value) is dict and not _MARKERS.isdisjoint(value):
        value = {key: each for key, each in value.items() if key not in _MARKERS}
        if not value:
            return ""
    try:
        return _encode(value).decode()
    except UnicodeEncodeError:
        return json.dumps(value, ensure_ascii=False, separators=(",", ":"))

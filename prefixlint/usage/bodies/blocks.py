"""A request body of any provider, as blocks of text in the order in which they are cached."""

import json
import re
from collections.abc import Mapping
from functools import cache, partial
from typing import Any, NamedTuple, get_args

import msgspec
from msgspec import Struct

from prefixlint.catalog.loading import Facts, read_folder
from prefixlint.model.caching import MarkerKey, Setting
from prefixlint.model.usage import Block, LoggedRequest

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
_MARKERS = frozenset(get_args(MarkerKey))
_TOOL_RESULTS = frozenset({"toolResult", "functionResponse", "function_response", "tool_use_id"})
_TTL = re.compile(r"[1-9]\d{0,3}[mh]")
_BASE64 = re.compile(r"[A-Za-z0-9+/]{400,}")

_encode = msgspec.json.Encoder().encode
# A named tuple's own constructor is Python code, and this runs for every message of every request.
_new_block = partial(tuple.__new__, Block)


class OptionPaths(Facts, frozen=True):
    source: str
    checked: str
    settings: dict[Setting, tuple[str, ...]]
    defaults: dict[Setting, tuple[Any, ...]]
    marker: str
    mode: str
    ttl: str


class LoggedMarker(NamedTuple):
    key: MarkerKey
    ttl: str
    """Such as `1h`. Empty for the default."""


class Body(Struct, frozen=True, eq=False):
    blocks: tuple[Block, ...]
    ends: frozenset[int]
    """The indices of the blocks that end a message, the tools or the system text."""
    markers: Mapping[int, LoggedMarker]
    """By the index of the block. They move from turn to turn, so they are kept out of the text."""
    settings: Mapping[Setting, tuple[str, str]]
    """The path and the value of each one that is not at its default."""
    request_marker: LoggedMarker | None = None
    explicit_only: bool = False
    ttl: str = ""


def read_body(logged: LoggedRequest) -> Body:
    """The body as blocks. It has none if it holds no text, as when the logger redacted the messages."""
    flat = _Flattener()
    flat.add_tools(logged.tools, logged.schema)
    flat.add_system(logged.system)
    flat.add_messages(_items(logged.messages))
    content = tuple(flat.blocks), frozenset(flat.ends), flat.markers
    request, (paths, keys) = logged.request, _option_paths()
    if not request or keys.isdisjoint(request):
        return Body(*content, flat.settings)
    settings = flat.settings | {
        name: (path, _dump(value))
        for name, spellings in paths.settings.items()
        for path in spellings
        if (value := _at(request, path)) is not None and value not in paths.defaults.get(name, ())
    }
    marker = _marker({"cache_control": _at(request, paths.marker)})
    return Body(
        *content, settings, marker, _at(request, paths.mode) == "explicit", _ttl(_at(request, paths.ttl))
    )


def system_text(logged: LoggedRequest) -> str:
    """The system text alone, which is far quicker to get than the whole body."""
    messages = logged.messages
    if not logged.system and type(messages) is list and messages and type(first := messages[0]) is dict:
        text = first.get("content")
        if type(text) is str:
            return text if first.get("role") in ("system", "developer") else ""
    flat = _Flattener()
    flat.add_system(logged.system)
    flat.add_messages([] if logged.system else _items(messages)[:1])
    return "".join([block.text for block in flat.blocks if block.part == "system"])


def changed_settings(before: Body, after: Body) -> dict[Setting, str]:
    """Each setting that differs, with its path in the body."""
    either = {**before.settings, **after.settings}
    return {
        name: path
        for name, (path, _) in either.items()
        if before.settings.get(name) != after.settings.get(name)
    }


def without_attachments(text: str) -> str:
    """A block's text without its base64, whose length says nothing of its tokens."""
    return _BASE64.sub("", text) if text.startswith(("{", "[")) else text


@cache
def _option_paths() -> tuple[OptionPaths, frozenset[str]]:
    """Where a body keeps its options, and the top-level keys at which those paths start."""
    ((_, paths),) = read_folder("bodies", OptionPaths, ())
    every = (
        paths.marker,
        paths.mode,
        paths.ttl,
        *(path for each in paths.settings.values() for path in each),
    )
    return paths, frozenset(path.partition(".")[0] for path in every)


def _at(value: Any, path: str) -> Any:
    for key in path.split("."):
        value = value.get(key) if type(value) is dict else None
    return value


class _Flattener:
    def __init__(self) -> None:
        self.blocks: list[Block] = []
        self.ends: list[int] = []
        self.markers: dict[int, LoggedMarker] = {}
        self.settings: dict[Setting, tuple[str, str]] = {}
        """Those that a content block switches on for the whole request."""

    def add_tools(self, tools: Any, schema: Any) -> None:
        for tool in _items(tools):
            declared = type(tool) is dict and (
                tool.get("functionDeclarations") or tool.get("function_declarations")
            )
            for each in _items(declared or tool):
                self._add("tools", _dump(each), each)
        if schema and schema != {"type": "text"}:
            self._add("schema", _dump(schema), None)
        self.ends.append(len(self.blocks) - 1)

    def add_system(self, system: Any) -> None:
        if system:
            self._add_content(
                "system", system.get("parts", system) if type(system) is dict else _items(system)
            )
            self.ends.append(len(self.blocks) - 1)

    def add_messages(self, messages: list[Any]) -> None:
        blocks = self.blocks
        for message in messages:
            if type(message) is not dict:
                message = {"content": message}
            kind = str(message.get("role") or message.get("type"))
            content = message.get("content") or message.get("parts")
            calls = message.get("tool_calls")
            if type(content) is str:
                blocks.append(_new_block((_ROLES.get(kind, "user"), content)))
            elif content:
                self._add_content(_ROLES.get(kind, "user"), content)
            elif not calls:
                # An item of the Responses API, or a bare Gemini part.
                other = "tool" if kind.endswith("_output") else "user" if "text" in message else "assistant"
                self._add_content(_ROLES.get(kind, other), message)
            if calls:
                blocks.append(Block("assistant", _dump(calls)))
            self.ends.append(len(blocks) - 1)

    def _add_content(self, part: str, content: Any) -> None:
        for item in content if type(content) is list else [content]:
            if type(item) is not dict:
                self._add(part, _dump(item) if item else "", None)
            elif type(text := item.get("text", item.get("type") == "text" and item.get("content"))) is str:
                self._add(part, text, item)
            else:
                self._add("tool" if any(map(item.get, _TOOL_RESULTS)) else part, _dump(item), item)
                self._note_switches(item)

    def _note_switches(self, item: dict[str, Any]) -> None:
        if item.get("type") in ("image", "image_url") or "image" in item:
            self.settings["images"] = ("images", "present")
        if _at(item, "citations.enabled") or _at(item, "document.citations.enabled"):
            self.settings["citations"] = ("citations", "enabled")
        # A screenshot is sent inside a tool's result.
        inner = item.get("content") or _at(item, "toolResult.content")
        for each in inner if type(inner) is list else ():
            if type(each) is dict:
                self._note_switches(each)

    def _add(self, part: str, text: str, item: Any) -> None:
        """Add a block. An item that is only a marker, as Bedrock's are, marks the block before it."""
        if text:
            self.blocks.append(_new_block((part, text)))
        if self.blocks and (marker := _marker(item)):
            self.markers[len(self.blocks) - 1] = marker


def _marker(item: Any) -> LoggedMarker | None:
    if type(item) is not dict:
        return None
    for key in _MARKERS.intersection(item):
        if item[key]:
            return LoggedMarker(key, _ttl(_at(item[key], "ttl")))
    inner = item.get("content")
    return next(filter(None, map(_marker, inner)), None) if type(inner) is list else None


def _ttl(value: Any) -> str:
    return value if type(value) is str and _TTL.fullmatch(value) else ""


def _items(value: Any) -> list[Any]:
    """The value as a list. A table's cell or a span's attribute holds one as JSON text."""
    if type(value) is str and value.startswith("[{"):
        try:
            value = json.loads(value)
        except ValueError:
            return [value]
    return value if type(value) is list else [value] if value else []


def _unmarked(value: Any) -> Any:
    if type(value) is not dict:
        return value
    if type(inner := value.get("content")) is list:
        value = value | {"content": list(map(_unmarked, inner))}
    return value if _MARKERS.isdisjoint(value) else {key: value[key] for key in value if key not in _MARKERS}


def _dump(value: Any) -> str:
    if type(value) is str:
        return value
    if (value := _unmarked(value)) == {}:
        return ""
    try:
        return _encode(value).decode()
    except UnicodeEncodeError:
        return json.dumps(value, ensure_ascii=False, separators=(",", ":"))

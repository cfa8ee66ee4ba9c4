"""Rebuilding the request of a call that `rules/libraries/` describes."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import partial

from prefixlint.catalog.libraries import ModelCall
from prefixlint.evaluate import (
    cache_keys,
    conditions,
    messages,
    sdk,
    sequences,
    splitting,
    text,
)
from prefixlint.evaluate.draft import Draft
from prefixlint.evaluate.machine import Machine
from prefixlint.evaluate.pieces import Writer
from prefixlint.evaluate.syntax import dotted
from prefixlint.evaluate.values import (
    MISSING,
    Arguments,
    Concat,
    Const,
    Dict,
    Dumped,
    Entries,
    Unknown,
    Value,
    leaves,
)
from prefixlint.model.request import Anchor, Piece, Request

_MARKER_WORDS = re.compile(r"cache_control|cachePoint|prompt_cach|cache_breakpoint|add_cache|with_cache")
_URL_KEYWORDS = ("base_url", "api_base")
_PAYLOADS = ("json", "data", "content", "body")


def requests_of(m: Machine, callee: Value, arguments: Arguments) -> list[Request] | None:
    """None if the call is not to a model."""
    sdks = m.world.sdks
    receivers = [option for option in m.options(callee) if isinstance(option, Unknown)]
    keywords = {*arguments.keywords}
    if arguments.rest:
        keywords |= (
            {"model", "messages", "input"}
            if re.search(r"completions|responses|messages\.", _spelt(arguments))
            else set()
        )
    for receiver in sorted(receivers, key=lambda one: not one.is_library):
        call = sdks.matching(receiver.name, receiver.is_library, keywords)
        if call is None and not receiver.is_library:
            call = sdks.matching(_spelt(arguments), False, keywords)
        if call is not None:
            return _rebuild(
                m,
                call,
                _all_arguments(m, call, receiver, arguments),
                arguments,
                _platform(m, call, receiver, arguments),
            )
    return _http_request(m, arguments) if receivers else None


def _spelt(arguments: Arguments) -> str:
    return dotted(arguments.node) if arguments.node else ""


def _all_arguments(m: Machine, call: ModelCall, receiver: Unknown, arguments: Arguments) -> Value:
    known: dict[str, Value] = {}
    for made in reversed(list(sdk.chain(receiver)) if receiver.is_library else []):
        assert made.arguments is not None
        first = dict(zip(call.model, made.arguments.positional[:1], strict=False))
        known |= (first if made.name in m.world.sdks.platforms else {}) | made.arguments.keywords
    known |= dict(zip(call.positional, arguments.positional, strict=False)) | arguments.keywords
    return m.new_dict(Entries({**known}, bases=arguments.rest), arguments.site)


def _platform(m: Machine, call: ModelCall, receiver: Unknown, arguments: Arguments) -> str | None:
    clients = [made for made in sdk.chain(receiver) if made.arguments]
    for given in (arguments, *(made.arguments for made in clients if made.arguments)):
        for name in _URL_KEYWORDS:
            for url in m.options(given.keywords.get(name, MISSING)):
                if text.is_text(url) and (platform := m.world.providers.platform_for_url(Draft(m, url).text)):
                    return platform
        if conditions.truth(m, given.keywords.get("vertexai", Const(False))):
            return "vertex"
    platforms = m.world.sdks.platforms
    names = (name for name in platforms if f"{receiver.name}.".startswith(f"{name}."))
    return next(filter(None, (platforms[name] for name in names)), call.platform)


def _http_request(m: Machine, arguments: Arguments) -> list[Request] | None:
    payload = next((arguments.keywords[name] for name in _PAYLOADS if name in arguments.keywords), None)
    urls = (
        url
        for value in (*arguments.positional[:2], arguments.keywords.get("url", MISSING))
        for url in m.options(value)
    )
    for url in urls if payload else ():
        spelt = Draft(m, url).text
        if payload and (call := m.world.sdks.for_url(spelt)):
            return _rebuild(
                m, call, payload, arguments, m.world.providers.platform_for_url(spelt) or call.platform
            )
    return None


def _at(w: Writer, root: Value, path: str) -> Value:
    """The argument at a path of the catalog. MISSING where it is not seen to be given."""
    for step in path.split("."):
        root = w.m.each(root, partial(_step, w, step))
    return root


def _step(w: Writer, step: str, value: Value) -> Value:
    m = w.m
    if isinstance(value, Concat) and value.parts and isinstance(value.parts[0], Dumped):
        return m.each(value.parts[0].source, partial(_step, w, step))
    if step == "*":
        found = list(leaves(sequences.members(m, value, w.frame, w.site)))[:1]
        return found[0] if found else MISSING
    fields = messages.fields_of(w, value)
    return fields(step) if fields else MISSING


def _rebuild(
    m: Machine, call: ModelCall, root: Value, arguments: Arguments, platform: str | None
) -> list[Request]:
    w = Writer(m, arguments.site, arguments.frame)
    for path in call.body:
        root = _at(w, root, path)
    at = partial(_at, w, root)
    is_open = any(
        not isinstance(body, Dict) or m.entries(body).bases
        for body in m.options(root)
        if not isinstance(body, Concat)
    )
    w.start_message("tools")
    for path in call.tools:
        messages.write_tools(w, at(path))
    w.start_message("schema")
    for path in call.schema:
        w.each(at(path), partial(_write_schema, w))
    w.start_message("system")
    for path in call.system:
        messages.write_content(w, at(path))
    for path in call.history:
        w.each(at(path), lambda _: messages.write_history(w, arguments.site))
    given = [value for path in call.messages if (value := at(path)) is not MISSING]
    for value in given:
        messages.write_messages(w, value)
    if is_open and not given:
        w.start_message("history")
        w.add("unknown", "arguments that are not seen")
    for path in call.marker:
        messages.write_marker(w, at(path))
    pieces = tuple(w.pieces)
    key = _aside(w, lambda: [cache_keys.write_key(w, at(path)) for path in call.cache_key])
    models = _aside(w, lambda: [w.write(at(path)) for path in call.model])
    is_marked_for_it = any(
        conditions.truth(m, at(path)) is not False and at(path) is not MISSING for path in call.adds_markers
    )
    may_be_marked = (
        w.may_be_marked or is_marked_for_it or (is_open and not given) or _marks_somewhere(m, pieces)
    )
    request = Request(
        arguments.site, Anchor.CALL, pieces, platform=platform, cache_key=key, may_be_marked=may_be_marked
    )
    return splitting.split(w, request, models)


def _write_schema(w: Writer, value: Value) -> None:
    """A bare `{"type": "json_object"}` is a switch, and adds no schema."""
    is_switch = isinstance(value, Dict) and set(w.m.entries(value).known) == {"type"}
    if not is_switch and not (isinstance(value, Unknown) and value.is_library and value.arguments is None):
        messages.write_schema(w, value)


def _aside(w: Writer, write: Callable[[], object]) -> tuple[Piece, ...]:
    """Write something that is no part of the prompt, with the same forks."""
    w.pieces = []
    w.start_message("tools")
    w.ignoring_conditions(write)
    return tuple(w.pieces)


def _marks_somewhere(m: Machine, pieces: tuple[Piece, ...]) -> bool:
    """Whether code on the way deals in markers, where the request holds messages that are not seen."""
    if any(piece.kind == "breakpoint" for piece in pieces):
        return False
    if all(piece.kind not in ("history", "unknown") or piece.part == "user" for piece in pieces):
        return any(_MARKER_WORDS.search(definition.text) for definition in m.visited)
    return any(
        _MARKER_WORDS.search(module.text) for module in {definition.module for definition in m.visited}
    )

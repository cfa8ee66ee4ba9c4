"""Rebuilding the request of a call, or of a body, that `rules/libraries/` describes."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import partial

from msgspec.structs import replace

from prefixlint.catalog.layouts import Injection, Layout, ModelCall
from prefixlint.interpreter import limits, text
from prefixlint.interpreter.machine import Machine
from prefixlint.interpreter.values import MISSING, Arguments, Concat, Dict, Unknown, Value, calls_behind
from prefixlint.model.forks import agrees
from prefixlint.model.lifetime import Scope
from prefixlint.model.request import (
    SHARED_PARTS,
    Anchor,
    Api,
    Marker,
    Piece,
    Request,
    has_kind,
    text_length,
)
from prefixlint.requests import (
    cache_keys,
    injection_points,
    markers,
    messages,
    misuses,
    settings,
    splitting,
    tool_lists,
    unknowns,
    unsaved_messages,
    unseen_markers,
)
from prefixlint.requests.frameworks import models, options
from prefixlint.requests.frameworks.described import DescribedObject, named
from prefixlint.requests.frameworks.parts import PartWriter
from prefixlint.requests.piece_writer import PieceWriter
from prefixlint.semantics.draft import Draft
from prefixlint.source import ir
from prefixlint.source.syntax import dotted

_PAYLOADS = ("json", "data", "content", "body", "payload", "json_body")

_SHORTEST_KEYED_PROMPT = 4_096
"""Characters: about the 1,024 tokens that OpenAI caches from. A key loses nothing below that."""


def requests_of(m: Machine, callee: Value, arguments: Arguments) -> list[Request] | None:
    """The requests that a call sends, one for each caller with its own text. None if it is not to a model."""
    sdks, w = m.world.sdks, PieceWriter(m, arguments.site, arguments.frame)
    receivers = [option for option in m.options(callee) if isinstance(option, Unknown)]
    keywords = {*arguments.keywords}
    if arguments.rest and re.search(r"completions|responses|messages\.", _spelt(arguments)):
        keywords |= {"model", "messages", "input"}
    for receiver in sorted(receivers, key=lambda one: not one.is_library):
        call = sdks.matching(receiver.name, receiver.is_library, keywords)
        if call is None and not receiver.is_library:
            call = sdks.matching(_spelt(arguments), False, keywords)
        if call is not None:
            return of_call(w, call, receiver, arguments)
    return _http_request(w, arguments)


def _spelt(arguments: Arguments) -> str:
    return dotted(arguments.node) if arguments.node else ""


def of_call(w: PieceWriter, call: ModelCall, receiver: Unknown | None, arguments: Arguments) -> list[Request]:
    known, platform = _from_clients(w.m, receiver)
    known |= named(call.positional, arguments)
    root = w.m.new_table(known, arguments.site, arguments.rest)
    requests = _of_body(w, call, root, models.platform_of(w, [(call, root)], platform))
    cloud = w.m.world.providers.platforms.get(platform or "")
    maker = call.platform if cloud and call.platform in cloud.serves else None
    return [replace(one, api=replace(one.api, maker=maker)) for one in requests]


def _from_clients(m: Machine, receiver: Value | None) -> tuple[dict[str, Value], str | None]:
    """The arguments of the calls that made a receiver, and the platform of its class."""
    known: dict[str, Value] = {}
    platform = None
    for made in reversed(list(calls_behind(receiver))):
        assert made.arguments is not None
        client = m.world.sdks.clients.get(made.name)
        given = named(client.positional if client else (), made.arguments) if made.is_library else {}
        if client is not None and "client" in given:
            known, platform = _from_clients(m, next(m.options(given["client"]), None))
        known, platform = known | given, platform or (client.platform if client else None)
    if platform is None and isinstance(receiver, Unknown):
        # A parameter that is declared to be a client.
        clients = m.world.sdks.clients.items()
        platform = next((one.platform for name, one in clients if receiver.name.startswith(f"{name}.")), None)
    return known, platform


def _http_request(w: PieceWriter, arguments: Arguments) -> list[Request] | None:
    m = w.m
    payload = next((arguments.keywords[name] for name in _PAYLOADS if name in arguments.keywords), None)
    payload = payload or next(filter(_is_named_as_a_body, arguments.positional[1:]), None)
    if payload is None:
        return None
    unseen = Unknown("a body that is not seen", w.site)
    source = w.frame.module.text if w.frame.module else ""
    for value in (*arguments.positional[:2], arguments.keywords.get("url", MISSING)):
        for url in (Draft(m, one).text for one in m.options(value)):
            for call in m.world.sdks.for_url(url, source):
                found = [options.at(w, payload, key, unseen) for key in call.evidence]
                if MISSING not in found and (not found or any(one is not unseen for one in found)):
                    platform = m.world.providers.platform_for_url(url) or call.platform
                    return _of_body(w, call, payload, platform)
    return None


def _is_named_as_a_body(value: Value) -> bool:
    expr = getattr(value, "expr", None)
    is_named = expr is not None and dotted(expr) in _PAYLOADS
    return is_named or isinstance(value, Dict) or isinstance(expr, ir.DictDisplay)


def of_written_body(w: PieceWriter, body: Value) -> list[Request]:
    """The requests of a body that is written as a dict, and sent out of sight."""
    table = w.m.force(body)
    if not isinstance(table, Dict):
        return []
    known = w.m.entries(table).known
    call = w.m.world.sdks.for_keys(set(known))
    # A call in sight has sent it already.
    is_sent = table in w.m.written or any(value in w.m.written for value in known.values())
    return rebuild(w, call, table, anchor=Anchor.MESSAGES) if call and not is_sent else []


def _of_body(w: PieceWriter, call: ModelCall, root: Value, platform: str | None) -> list[Request]:
    needs_markers = next(iter(call.marker_places), "") in ("cache_control", "cachePoint")
    is_marked = needs_markers or bool(w.m.world.index.marker_sites(w.site))
    w.m.last_adapter_climb = limits.LAST_CLIMB if is_marked else limits.LAST_ADAPTER_CLIMB
    for path in call.body:
        root = options.at(w, root, path)
    w.m.written.update(w.m.options(root))
    facts = w.m.world.providers.platforms.get(platform or "")
    takes_markers = facts is None or set(call.url_endings).isdisjoint(facts.unmarked_endpoints)
    requests = rebuild(w, call, root, platform=platform)
    if takes_markers:
        return requests
    return [replace(one, api=replace(one.api, takes_markers=False)) for one in requests]


def rebuild(
    w: PieceWriter,
    layout: Layout,
    root: Value,
    *,
    owner: DescribedObject | None = None,
    anchor: Anchor = Anchor.CALL,
    platform: str | None = None,
) -> list[Request]:
    """The requests that the arguments in `root` make, where `layout` says what each argument is."""
    m, w = w.m, PieceWriter(w.m, w.site, w.frame)  # One call may run several objects.
    parts = PartWriter(w, layout, root, owner)
    is_open = m.with_own_share(limits.STEPS_PER_READING, partial(_write_prompt, parts))
    pieces = unknowns.with_repeated_inputs(w, _completed(parts))
    points = options.at(w, root, layout.injection_points) if layout.injection_points else MISSING
    injected = injection_points.with_injected(w, points, pieces)
    pieces = injected or pieces
    model, holders = models.model_of(w, layout, root)
    platform = models.platform_of(w, holders) if owner else platform
    # A long prompt can spend the whole budget, and the key decides whether any of it is cached.
    write_key = partial(_write_key, parts, pieces, model, platform)
    key = _written_apart(w, partial(m.with_own_share, limits.STEPS_PER_SLOT, write_key))
    names = _written_apart(w, lambda: m.within(limits.STEPS_PER_SLOT, lambda: w.write(model)))
    may_be_marked = (
        w.may_be_marked
        or is_open
        or injected is None
        or anchor is not Anchor.CALL
        or any(_adds_markers(w, one, given, is_object=owner is not None) for one, given in holders)
        or (not has_kind(pieces, "breakpoint") and options.met(w, root, layout.marks_opening) is not False)
        or unseen_markers.may_add_markers(w, layout, pieces)
    )
    misspelt = unseen_markers.misspelt(w, layout, pieces) if anchor is Anchor.CALL else ()
    request = Request(
        w.site,
        anchor,
        pieces,
        platform=platform,
        cache_key=key,
        may_be_marked=may_be_marked,
        api=Api(
            needs_marker=any(options.met(w, given, one.needs_markers) for one, given in holders),
            writes_cache=not any(options.met(w, given, one.stops_writes) for one, given in holders),
            marker_keys=tuple(layout.marker_places),
            inlines_cache_points="block" in layout.marker_places.get("cachePoint", ()),
            takes_markers=not _is_uncached_copy(m, holders[0][0], model, platform),
            converts_markers=layout.converts_markers or owner is not None,
            marker_option=layout.marker_option,
            service_tier=models.service_tier(w, layout, root),
            unknown_host=models.unknown_host(w, holders),
        ),
        misuses=(*misuses.conflicts(w, layout, root), *misspelt),
        changing_settings=tuple(settings.changing_settings(w, layout, root)),
    )
    default = layout.default_model if model is MISSING and not _has_unseen_arguments(w, root) else ""
    requests = (_for_its_caller(w, one, default) for one in splitting.split(w, request, names))
    # A body that is sent out of sight may be translated on the way.
    known = layout if anchor is Anchor.CALL else Layout()
    return [misuses.without_idle_markers(one, known, m.world.providers) for one in requests]


def _is_uncached_copy(m: Machine, layout: Layout, model: Value, platform: str | None) -> bool:
    """Whether a library speaks OpenAI's API to a platform whose copy of that API caches nothing."""
    facts = m.world.providers.platforms.get(platform or "")
    if facts is None or not facts.unmarked_endpoints:
        return False
    return layout.platform == "openai" or (text.literal(m, model) or "").startswith("openai/")


def _completed(parts: PartWriter) -> tuple[Piece, ...]:
    """The pieces that were written, with what only the whole request can tell of them."""
    w, layout = parts.w, parts.layout
    pieces = tuple(map(_kept_by_the_server, w.pieces)) if layout.stored else tuple(w.pieces)
    if parts.owner is not None:
        pieces = tuple(_placed_where_made(w, piece) for piece in pieces)
    last = layout.messages[-1] if layout.messages else None
    if isinstance(last, str):
        return unsaved_messages.with_unsaved(w, options.at(w, parts.root, last), pieces)
    return pieces


def _for_its_caller(w: PieceWriter, request: Request, default_model: str) -> Request:
    """The request without other callers' settings, and with the library's default model if given."""
    own = {
        number: fork.callers.index(request.caller)
        for fork, number in w.forks.items()
        if request.caller is not None and request.caller in fork.callers
    }
    changing = tuple(setting for setting in request.changing_settings if agrees(own, setting.path))
    request = replace(request, changing_settings=changing)
    return replace(request, model=default_model, model_is_default=True) if default_model else request


def _write_key(parts: PartWriter, pieces: tuple[Piece, ...], model: Value, platform: str | None) -> None:
    w, routing = parts.w, parts.layout.routing_key
    matters = partial(_is_worth_a_key, w.m, pieces, model, platform)
    is_given = parts.write(parts.layout.cache_key, cache_keys.write_key, calls=True, matters=matters)
    if is_given or not routing or platform not in routing.platforms or _has_unseen_arguments(w, parts.root):
        return
    name = text.literal(w.m, model)
    rules = w.m.world.providers.rules_for(name, platform) if name else None
    if rules and rules.platform == platform and rules.boundary == "interval":
        parts.write((routing.path,), cache_keys.write_key)


def _has_unseen_arguments(w: PieceWriter, root: Value) -> bool:
    bodies = (body for body in w.m.options(root) if not isinstance(body, Concat))
    return any(not isinstance(body, Dict) or w.m.entries(body).bases for body in bodies)


def _write_prompt(parts: PartWriter) -> bool:
    """Write the tools, schema, system text and messages. True if unseen arguments may hold messages."""
    w, layout, root = parts.w, parts.layout, parts.root
    is_open = _has_unseen_arguments(w, root)
    w.start_message("tools")
    parts.write(layout.tools, tool_lists.write_tools)
    w.start_message("schema")
    for path in layout.schema:
        w.each(options.at(w, root, path), partial(_write_schema, w))
    w.start_message("system")
    parts.write(layout.system, _write_system if parts.owner else messages.write_content, calls=True)
    for path in layout.history:
        w.each(options.at(w, root, path), lambda _: messages.write_history(w, w.site))
    is_given = parts.write(layout.messages, messages.write_messages, calls=True)
    if is_open and not is_given:
        w.start_message("history")
        w.add("unknown", "arguments that are not seen")
    for path in layout.marker:
        markers.write_marker(w, options.at(w, root, path), Marker("cache_control", "request"))
    is_passed_on = not any(piece.kind == "text" and piece.part == "user" for piece in w.pieces)
    return is_open and (not is_given or is_passed_on or parts.owner is not None)


def _write_system(w: PieceWriter, value: Value) -> None:
    """Write what opens a request, for which a framework takes messages as well as text."""
    if any(messages.holds_messages(w, one) for one in w.m.options(value)):
        messages.write_messages(w, value)
    else:
        messages.write_content(w, value)


def _write_schema(w: PieceWriter, value: Value) -> None:
    """Write an output schema. A bare `{"type": "json_object"}` is a switch, and adds none."""
    is_switch = isinstance(value, Dict) and set(w.m.entries(value).known) == {"type"}
    if not is_switch and not (isinstance(value, Unknown) and value.is_library and value.arguments is None):
        tool_lists.write_schema(w, value)


def _placed_where_made(w: PieceWriter, piece: Piece) -> Piece:
    """The piece, moved to where its value is made if its site is only the call that runs an agent."""
    is_bare = piece.site == w.site and piece.part in SHARED_PARTS
    return replace(piece, site=piece.hole.made) if piece.hole and is_bare and piece.hole.made.path else piece


def _kept_by_the_server(piece: Piece) -> Piece:
    """The piece with its value kept for a conversation, since a server stores the prompt."""
    if piece.hole is None or piece.hole.lifetime.scope not in (Scope.SHARED, Scope.RUN):
        return piece
    return replace(piece, hole=piece.hole.kept_for(Scope.CONVERSATION))


def _is_worth_a_key(
    m: Machine, pieces: tuple[Piece, ...], model: Value, platform: str | None, key: Injection
) -> bool:
    """Whether the cache key that a library adds matters: the prompt is long, and on the key's platform."""
    name = text.literal(m, model)
    platform = m.world.providers.rules_for(name, platform).platform if name else platform
    length = text_length(pieces)
    return length >= _SHORTEST_KEYED_PROMPT and (key.platform is None or platform in (None, key.platform))


def _adds_markers(w: PieceWriter, layout: Layout, root: Value, *, is_object: bool) -> bool:
    is_asked = options.met(w, root, layout.adds_markers, if_unseen=is_object) is not False
    return layout.may_be_marked or layout.stored or is_asked


def _written_apart(w: PieceWriter, write: Callable[[], object]) -> tuple[Piece, ...]:
    """The pieces of something outside the prompt, such as the model's name. It overwrites `w.pieces`."""
    w.pieces = []
    w.start_message("tools")
    w.ignoring_conditions(write)
    return tuple(w.pieces)
